from slowwave.notes.language.themes import Theme, themes


def in_own_notes(*texts):
    return [(text, [f"memory/{n}.md"]) for n, text in enumerate(texts)]


def test_a_recurring_phrase_is_one_theme_with_its_notes():
    found = themes(in_own_notes("The heat pump is loud.", "Heat pump service is in May.", "It is the van."))
    assert found == [Theme("heat pump", 2, ("memory/0.md", "memory/1.md"))]


def test_function_words_are_not_themes():
    english = "This is about the van, and they have it.", "They have this, and it is about the kiln."
    russian = "Это только для склада.", "Это только для офиса."
    assert themes(in_own_notes(*english, *russian)) == []


def test_unspaced_scripts_give_whole_words():
    assert [theme.name for theme in themes(in_own_notes("数据库在三楼。", "周五备份数据库。"))] == ["数据库"]


def test_one_note_or_one_memory_makes_no_theme():
    assert themes([("Kiln one.", ["a.md"]), ("Kiln two.", ["a.md"]), ("Boiler.", ["a.md", "b.md"])]) == []


def test_the_widest_themes_come_first():
    memories = in_own_notes("kiln", "kiln", "boiler", "boiler", "boiler")
    assert [theme.name for theme in themes(memories, limit=1)] == ["boiler"]


def test_a_theme_is_named_only_with_words_of_memories_that_may_be_quoted():
    hidden = [f"Gate marmalade opens {number}." for number in range(8)]
    memories = in_own_notes(*hidden, "The gate is green.", "Oil the gate.")
    assert [theme.name for theme in themes(memories, may_quote=lambda text: text not in hidden)] == ["gate"]
