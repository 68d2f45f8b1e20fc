from collections import Counter

from slowwave.notes.language.keys import MAX_KEYS, pair_keys


def test_function_words_are_no_keys():
    assert pair_keys("It is in the") == []
    assert {"kiln", "cool"} <= set(pair_keys("The kilns are cooling."))


def test_unspaced_scripts_give_pairs_of_characters():
    assert "议室" in pair_keys("小议室在三楼。")


def test_keys_are_few_and_short():
    keys = pair_keys(" ".join(f"https://example.com/{'x' * 99} part{n}" for n in range(99)))
    assert len(keys) == MAX_KEYS
    assert max(map(len, keys)) <= 32


def test_a_correction_shares_a_rare_key_where_every_word_is_common():
    held = Counter(key for n in range(200) for key in pair_keys(f"Server {n} listens on port {8000 + n}."))
    shared = set(pair_keys("Server 7 listens on port 8007.")) & set(pair_keys("Server 7 now listens on port 9000."))
    assert min(held[key] for key in shared) == 1


def test_the_keys_of_an_earlier_release_are_still_made():
    assert pair_keys("Backups run at 02:00.") == ["=3ff0d1ac", "+4b877bad", "backup@clock", "backup"]
    assert {"deploymen", "polic", "задач"} <= set(pair_keys("The deployment policy covers задачами."))
