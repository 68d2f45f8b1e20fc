"""A memory is found by what surrounds it: its note, headings, day and neighbours."""

import pytest

SHOP = "- The kiln cools for twelve hours.\n- Invoices go out on Fridays.\n- Marta is allergic to peanuts.\n"


def found(agent, query):
    return [match.text for match in agent.workspace.search(query, record=False)]


@pytest.mark.parametrize("query", ["2026-02-05", "what happened on 5 February 2026?", "Feb 5th", "2026年2月5日"])
def test_a_day_finds_its_notes(agent, query):
    agent.note("2026-02-05.md", "- The roof leaks above the stairs.\n")
    agent.note("2026-01-02.md", SHOP + "- Shelf 5 holds 2026 tiles from batch 02.\n")
    assert found(agent, query)[0] == "The roof leaks above the stairs."


def test_a_write_is_found_by_the_day_of_its_time(agent):
    times = {"The roof leaks.": "2026-02-05T09:00:00Z", "The gate sticks.": "2026-01-09T09:00:00Z"}
    agent.workspace.write([{"action": "create", "text": t, "time": at, "rationale": "-"} for t, at in times.items()])
    assert found(agent, "2026-02-05") == ["The roof leaks."]


def test_names_and_headings_are_found_until_they_change(agent):
    line = "The rent stays as it is."
    agent.note("2026-01-02.md", SHOP)
    agent.note("2026-02-05-brannock-call.md", f"# Notes\n\n## Quillfeather\n\n### Outcome\n\n- {line}\n")
    assert line in found(agent, "brannock call")[0] and line in found(agent, "quillfeather")[0]
    (agent.folder / "memory/2026-02-05-brannock-call.md").unlink()
    agent.note("2026-02-05-lease.md", f"# Notes\n\n## Premises\n\n- {line}\n")
    agent.run()
    terms = str(agent.sql("SELECT terms FROM memory_terms WHERE workspace_id = %(workspace)s"))
    assert ("leas" in terms, "brannock" in terms) == (True, False)


def test_an_answer_is_found_by_its_question_also_after_an_import(agent, tmp_path):
    chat = ["Ines: The kiln is off.", "Tom: Which city is your sister moving to?", "Ines: Probably Ghent, in autumn."]
    agent.create(*chat, "Tom: Invoices go out on Fridays.")
    assert set(found(agent, "sister")[:2]) == set(chat[1:])
    agent.workspace.export(tmp_path / "export.jsonl")
    heir = type(agent)(tmp_path / "heir")
    heir.workspace.import_(tmp_path / "export.jsonl")
    assert found(heir, "sister") == found(agent, "sister")


def test_a_neighbour_decides_between_equal_matches(agent):
    agent.note("2026-02-05.md", "- Took the van to the garage.\n- The bill was 310 euros.\n")
    agent.note("2026-02-06.md", "- Took the cat to the vet.\n- The bill was 120 euros.\n")
    for query, amount in {"van bill": "310", "cat bill": "120"}.items():
        assert amount in next(text for text in found(agent, query) if "bill" in text)


def test_an_unrelated_neighbour_is_no_result(agent):
    agent.note("2026-01-02.md", SHOP)
    assert found(agent, "peanuts") == ["Marta is allergic to peanuts."]


@pytest.mark.parametrize(
    "foreign", [[], ["KIRMIZI araba için yeni lastik.", "Бэкап лежит на nas-02.", "猫每天喂两次。"]]
)
def test_a_query_that_matches_nothing_returns_nothing(agent, foreign):
    agent.note("2026-01-02.md", SHOP + "- Run xq7 --zz on blr-02.\n" + "".join(f"- {line}\n" for line in foreign))
    for query in ["zzqxv blorp", "qwfpg", "2025-07-07", "Roman emperors"]:
        assert found(agent, query) == [], query


def test_letters_without_a_plain_lower_case_match(agent):
    agent.create("KIRMIZI", "Hauptstraße 4", "Søren")
    assert [found(agent, query)[0] for query in ("kırmızı", "HAUPTSTRASSE", "soren")] == [
        "KIRMIZI",
        "Hauptstraße 4",
        "Søren",
    ]


def test_a_turn_is_found_by_the_turn_that_it_answers(agent):
    chat = {"assistant": "Which city is your sister moving to?", "user": "Probably Ghent, in autumn."}
    agent.workspace.messages("other", [{"role": "user", "content": "Probably Leeds, in spring."}])
    agent.workspace.messages("chat", [{"role": role, "content": text} for role, text in chat.items()])
    assert found(agent, "sister")[:2] == list(chat.values())
