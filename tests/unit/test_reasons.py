from datetime import date

import pytest

from slowwave import reasons
from slowwave.pipeline.report.markdown import sentence

RECORDS = {
    "it earns its room, with a score of -0.37": "It was among the best that fit the file.",
    "budget: 147 against 28": "There is no room for it, as other entries are worth more.",
    "unused: since 2026-03-01": "Nobody has noted or used it since 1 March 2026.",
    "unused: 2026-03-01 against 90": "Nobody has noted or used it since 1 March 2026.",
    "expired: 2026-03-11 against 2026-03-10": "It held only through 10 March 2026.",
    "expired": "Its last day has passed.",
    "excluded": "Your policy excludes it.",
    "corrected: by 0123456789ab, ba9876543210": "A later note seems to correct it.",
    "superseded: by 0123456789ab": "A later memory took its place.",
    "retired: by the editor (the project ended)": "The editor retired it: the project ended.",
    "manual: archived by hand": "You archived it.",
    "manual: the customer asked": "You or your agent archived it. The customer asked.",
    "deleted from MEMORY.md": "You deleted it from MEMORY.md.",
    "suggested, at 0.55": "You kept it.",
    "stale: run 0123456789ab was undone": "You undid the run that had changed it.",
    "it waits for the owner: it would replace 0123456789ab, which you kept": (
        "It waits for your approval: it would replace an entry that you kept."
    ),
    "chosen: A standing rule, noted on three days.": "A standing rule, noted on three days.",
    "user said so {twice} \\1": "User said so {twice} \\1.",
}


@pytest.mark.parametrize("record", RECORDS)
def test_a_record_of_any_release_reads_as_a_sentence(record):
    assert reasons.of_record(record) == RECORDS[record]


@pytest.mark.parametrize(
    "record",
    ["retired: by the editor (Zora left)", "held: Zora asked", "manual: Zora asked", "Zora asked", "excluded: Zora"],
)
def test_without_text_no_written_word_is_repeated(record):
    assert "Zora" in reasons.of_record(record) and "Zora" not in reasons.of_record(record, with_text=False)


def test_an_entry_is_explained_by_the_owners_word_or_else_by_its_kind_and_evidence():
    day = date(2026, 3, 4)
    assert reasons.of_entry(reasons.Merits("kept", "rule", 3, day, 0, None)) == "You kept it."
    assert reasons.of_entry(reasons.Merits(None, "rule", 3, day, 0, None)) == "A standing rule, noted on three days."
    assert reasons.of_entry(reasons.Merits(None, None, 1, day, 12, date(2026, 4, 1))) == (
        "A fact, noted on 4 March 2026 and looked up on 12 days. It holds through 1 April 2026."
    )


def test_a_models_reason_stays_text_in_markdown():
    assert sentence("You kept it.") == "You kept it."
    assert sentence("The editor retired it: ![x](x.png).").startswith("`")


@pytest.mark.parametrize("record", ["reworded by the owner", "state_aged: 2027-01-03 against 30", *RECORDS])
def test_no_reason_is_hidden_as_a_possible_secret(record):
    assert "may hold a secret]" not in sentence(reasons.of_record(record))
