from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slowwave.errors import InputError
from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.model.statement import Cue
from slowwave.model.tally import Tally
from slowwave.notes.judge import odds
from slowwave.notes.judge.fitted import FittedJudge, judge_note
from slowwave.notes.judge.weights import SHIPPED, load_weights
from slowwave.notes.reader import read_note
from slowwave.policy import Promotion
from slowwave.settings import DEFAULT_MODEL

ANY_EMBEDDING = np.full(384, 384**-0.5, dtype=np.float32)
NEEDED = Promotion().min_probability


def memory(text, **fields):
    return Candidate("id", Fact(text), date(2026, 3, 1), **fields)


def durability(candidate):
    return odds.durability(odds.judged(candidate, FittedJudge()))


def read(note, path="memory/2026-03-01.md"):
    return judge_note(path, read_note(note).statements, load_weights())


@pytest.mark.parametrize(
    "text",
    [
        "Kiln cools for 12 hours.",
        "Labels are printed in A6.",
        "Van is serviced in May.",
        "Always run `make lint` before tagging.",
        "The side gate locks at dusk.",
        "Use metric units.",
        "Supplier needs 10 days' notice.",
        "Gate 2 is open.",
        "Gate 2 is closed (replaces earlier note).",
        "Lift is out of order.",
        "Spare key is at reception.",
        "The backup runs at 02:00",
        "Reports now use template green, not blue.",
        "Standup is at 09:30.",
        "Passwords rotate every 90 days.",
        "Locker 14 is reserved.",
        "Depot A stores paint.",
        "Decision: amounts are stored in cents.",
        "Wanjiru took up archery two years ago and competes for her county.",
        "周五不发布",
        "会议室在三楼。钥匙在前台。",
        "Магазин открывается в девять.",
        "La llave está en el cajón.",
        "鍵は受付にあります。",
        "Η αποθήκη κλείνει στις έξι.",
        "المفتاح عند الاستقبال.",
        "कार्यालय छह बजे बंद होता है।",
    ],
)
def test_a_plain_fact_seen_once_passes(text):
    assert durability(memory(text)) >= NEEDED


@pytest.mark.parametrize(
    "text",
    [
        "poll finished, nothing new",
        "Restarted the indexer and it looks fine so far.",
        "mail: 14 unread, queue 3/20, disk 81%",
        "Still waiting for the locksmith.",
        "Monday, March 30, 2026",
        "Which key opens the loft?",
        "今天还在等对方的报价。",
        "Сегодня жду курьера.",
        "Hoy revisé las cuentas, todo bien.",
        "Heute noch keine Antwort bekommen.",
    ],
)
def test_junk_fails_however_often_it_is_recalled(text):
    popular = Tally(sightings=9, recalls=500, credit=500, relevance=450, unique_queries=80, recall_days=60)
    assert durability(memory(text, tally=popular)) < NEEDED


@pytest.mark.parametrize(
    "template", ["Tank {n} holds {m} litres.", "Dock {n} closes at {n}:30.", "{n} 号柜在 {m} 室。"]
)
def test_facts_that_share_a_template_pass(template):
    siblings = [memory(template.format(n=n, m=n * 37), template_notes=20) for n in range(1, 24)]
    assert min(map(durability, siblings)) >= NEEDED


def test_a_recurring_template_counts_against_a_line_only_if_it_has_numbers():
    reading, fact = memory("cellar humidity 71"), memory("The cellar is damp.")
    assert durability(replace(reading, template_notes=5)) < durability(reading)
    assert durability(replace(fact, template_notes=5)) == durability(fact)


def test_an_open_task_fails_where_the_same_words_as_a_bullet_pass():
    text = "Use metric units."
    assert durability(memory(text, cues=(Cue.OPEN_TASK,))) < NEEDED <= durability(memory(text))


@pytest.mark.parametrize(
    ("text", "model", "is_used"),
    [
        ("Gate 2 is open.", DEFAULT_MODEL, True),
        ("Gate 2 is open.", "another/model", False),
        ("周五不发布", DEFAULT_MODEL, False),
    ],
)
def test_the_embedding_counts_only_from_the_default_model_in_a_script_that_it_reads(text, model, is_used):
    embedded = memory(text, embedding=ANY_EMBEDDING, embedding_model=model)
    assert (durability(embedded) != durability(memory(text))) == is_used


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_any_text_gets_a_durability(text):
    assert 0 <= durability(memory(text)) <= 1


@pytest.mark.parametrize(
    ("note", "subject"),
    [
        ("## Printer\nIt restarts nightly.", "Printer"),
        ("Printer\n-------\n- restarts nightly", "Printer"),
        ("**Printer**\nIt restarts nightly.", "Printer"),
        ("## Printer\n### Notes\n- Port: 9100", "Printer"),
        ("## 打印机\n- 它每晚重启。", "打印机"),
        ("## Ines\n- Prefers invoices as PDF.", "Ines"),
        ("- Ines\n  - swimming on Wednesdays", "Ines"),
        ("- Tomatoes:\n  - Row 3 ripens first.", "Tomatoes"),
        ("Allowed in the kiln:\n- stoneware", "Allowed in the kiln"),
        ("Here is what we found:\n- backups run at 02:00", ""),
        ("# 2026-03-01\n## Morning\n- It restarts nightly.", ""),
        ("# Workshop\n- The kiln cools for 12 hours.", ""),
        ("## Printer\n- The printer restarts nightly.", ""),
    ],
)
def test_a_subject_joins_only_where_it_is_needed(note, subject):
    (statement,) = (each.statement for each in read(note))
    assert statement.subject == subject
    assert statement.text == (f"{subject}: {statement.body}" if subject else statement.body)


def test_a_value_that_could_be_anyones_takes_its_heading_or_its_files_name():
    found = read("## Alice\n- Birthday is 4 May.\n## Misc\n- The port is 22.")
    assert [each.statement.text for each in found] == ["Alice: Birthday is 4 May.", "The port is 22."]
    assert read("- Prefers the phone.", "memory/people/ines.md")[0].statement.text == "Ines: Prefers the phone."


def test_the_same_line_is_worth_less_in_a_log_than_among_decisions():
    line = "- **Gateway:** runs on port 7100 behind nginx"
    log = f"## 14:32 Heartbeat check\n- **Inbox:** 0 unread ✅\n{line}\n- **Result:** nothing new, HEARTBEAT_OK"
    decisions = f"## Decisions\n- Never deploy on Fridays.\n{line}\n- Invoices always go out as PDF."
    in_log, decided = (odds.probability(read(note)[1].grounds) for note in (log, decisions))
    assert in_log < NEEDED < decided


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 10 * 2**20


@pytest.mark.parametrize("content", [None, b"", b"not weights", SHIPPED.read_bytes()[:500]], ids=range(4))
def test_weights_that_cannot_be_used_are_named_with_the_remedy(tmp_path, content):
    file = tmp_path / "weights.npz"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(InputError, match=r"weights\.npz cannot be used.*SLOWWAVE_JUDGE_WEIGHTS"):
        load_weights(file)


@pytest.mark.parametrize("typography", [{"'": "’", '"': "”"}, {" ": "\u00a0"}])
def test_curly_quotes_and_no_break_spaces_change_no_judgement(typography):
    lines = ["Always ask Noor before changing the menu's prices.", 'The owner prefers "short" summaries, never tables.']

    def judged(lines):
        note = "## Harbour bistro\n" + "".join(f"- {line}\n" for line in lines)
        return [(each.statement.subject, each.grounds) for each in read(note)]

    assert judged(line.translate(str.maketrans(typography)) for line in lines) == judged(lines)
