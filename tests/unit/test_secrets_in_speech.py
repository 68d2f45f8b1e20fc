import random
import runpy
import string
from pathlib import Path

import pytest

from slowwave.notes.reader import read_note
from slowwave.notes.secrets import holds_secret

BENCHMARK = Path(__file__).parents[2] / "benchmarks/secrets"
SEED_PHRASE = "legal winner thank year wave sausage worth useful legal winner thank yellow"


@pytest.mark.parametrize(
    ("note", "value"),
    [
        ("Use {} as the wifi password.", "Tulip4821x"),
        ("Use {} as the wifi password.", "sunflower"),
        ("Login: admin / {}", "Tulip4821x"),
        ("## Passwords\n\n- router: fern-2210x\n- {}", "Tulip4821x"),
        ("Run mysql -u app -p{} to get a shell.", "marmalade"),
        ("Book the flights with {}.", "4012888888881881"),
        ("Wrote down {} for the wallet.", SEED_PHRASE),
        ("The mailer needs {}.", "q8Zr2LxV7mTk4WbN9cYh3PdF6sGj1AeU"),
        ("The lockbox by the shed opens with {}.", "3058"),
        ("Der Türcode ist {}.", "8830"),
        ("The bot is {}.", "123456789:" + "ab" * 17 + "c"),  # known to the scanner's rules alone
    ],
)
def test_a_secret_in_plain_speech_reaches_no_part_of_a_reading(note, value):
    assert holds_secret(note.format(value))
    assert value not in repr(read_note(note.format(value)))


@pytest.mark.parametrize(
    "text",
    [
        "The fix is in commit 9fceb02d0ae598e95dc970b74767f19372d61af8.",
        "The idempotency key is 123e4567-e89b-12d3-a456-426614174000.",
        "Order 4012888888881881 was refunded.",
        "Passwords: twelve characters at least",
        "The sheet's ID is q8Zr2LxV7mTk4WbN9cYh3PdF6sGj1AeU.",
        "Run mysql -u app -p$DB_PASSWORD to get a shell.",
    ],
)
def test_a_look_alike_is_kept(text):
    assert [statement.body for statement in read_note(text).statements] == [text]


def test_nearly_every_long_random_key_is_recognised_without_a_label():
    chance = random.Random(0)
    keys = ["".join(chance.choices(string.ascii_letters + string.digits, k=32)) for _ in range(300)]
    assert sum(holds_secret(f"The mailer needs {key} today.") for key in keys) >= 297


def test_the_rules_hold_on_the_notes_that_they_were_adjusted_on():
    measure = runpy.run_path(str(BENCHMARK / "measure.py"))
    notes = list(measure["labelled_notes"](BENCHMARK / "tuning.txt"))
    refused = {
        wanted: [measure["is_refused"](note) for label, note in notes if label == wanted]
        for wanted in ("secret", "harmless")
    }
    assert sum(refused["secret"]) >= 0.97 * len(refused["secret"]) > 200
    assert sum(refused["harmless"]) < 0.01 * len(refused["harmless"])
