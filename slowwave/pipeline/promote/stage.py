"""Promotion: fill the managed block with what is worth most for its size, and demote the rest."""

from dataclasses import asdict

from slowwave import reasons
from slowwave.hosts.registry import advice_on_room
from slowwave.model.protocols import Judge
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.file import Choice
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.pipeline.memory_file.stamps import BLANK
from slowwave.pipeline.promote.entries import choose_entries
from slowwave.pipeline.rank.merits import why_in_file
from slowwave.pipeline.rank.ranking import Ranking
from slowwave.pipeline.rank.stage import Ranker
from slowwave.policy import Policy
from slowwave.store import verdicts
from slowwave.store.connections import Row
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.session import Session

_PROMOTED_BY = "promoted_by_judge"


def crowding(policy: Policy, document: Document) -> str | None:
    """Say how to make room, if the hand-written text leaves none for an ordinary entry."""
    limits = policy.promotion
    used, entry = layout.size_of(document.text_with([BLANK])), layout.cost_of("x" * 60, document)
    for unit, excess in asdict(used + entry - layout.budget(limits)).items():
        if excess > 0 and document.content and any(line.strip() for line in document.own_lines):
            remedy = (
                f"Hand-written text and the markers take {getattr(used, unit):,} of the "
                f"{getattr(layout.budget(limits), unit):,} {unit} that {limits.target} may have, which leaves no room. "
                f"Cut at least {excess:,} {unit}, or set promotion.budget_{unit} in slowwave.toml to "
                f"{getattr(used + entry, unit)} or more."
            )
            return remedy + advice_on_room(document.text_with([]))
    return None


def _choice(session: Session, policy: Policy, judge: Judge, document: Document, ranking: Ranking) -> Choice:
    suggested = {id: ranking.suggestions.get(id) for id in ranking.verdicts}
    rows = [{"memory_id": id, "verdict": each, "suggestion": suggested[id]} for id, each in ranking.verdicts.items()]
    with session.transaction():
        verdicts.replace_all(session.store, rows)
        _tell_of_new_judge(session, policy, judge, ranking)
    session.counts["suggested"] = sum(chance is not None for chance in suggested.values())
    session.counts["entries"] = len(ranking.chosen)
    session.counts["waiting"] = sum(verdict.rule == "max_per_run" for verdict in ranking.verdicts.values())
    warn_if_crowded(session, policy, document)
    promoted = set(promoted_ids(session.store))
    leaving = {id: ranking.verdicts[id] for id in promoted & ranking.verdicts.keys()}
    why = {id: reasons.record_of_rule(each.rule, each.observed, each.threshold) for id, each in leaving.items()}
    entering = why_in_file(session.store, set(ranking.chosen) - promoted)
    why |= {id: f"{reasons.CHOSEN}: {sentence}" for id, sentence in entering.items()}
    return Choice(ranking.chosen, why)


def _tell_of_new_judge(session: Session, policy: Policy, judge: Judge, ranking: Ranking) -> None:
    version = judge.version
    if session.store.saved(_PROMOTED_BY) == version:
        return
    session.store.save(_PROMOTED_BY, version)
    entries = [id for id, record in ranking.records.items() if record.candidate.promoted]
    if doubted := sum(id in ranking.verdicts and ranking.verdicts[id].rule == "durability" for id in entries):
        undo = "" if session.store.dry else f" `slowwave undo {session.run_id}` puts the file back as it was."
        session.warn(
            "judge_changed",
            f"The judge is now version {version}, and has judged every memory again. It is not sure enough of "
            f"{doubted:,} of the {len(entries):,} entries in {policy.promotion.target}, so they leave the file "
            f"and stay searchable. `slowwave review` offers the best of them.{undo}",
        )


def warn_if_crowded(session: Session, policy: Policy, document: Document) -> None:
    """Warn that the file has no room, unless the stage that moves passages has already said so."""
    if (remedy := crowding(policy, document)) and all(warning.code != "budget_full" for warning in session.warnings):
        session.warn("budget_full", remedy)


def _lacks_room(row: Row) -> bool:
    """Return whether this is the verdict on a line that the owner wants, which alone is suggested for lack of room."""
    return row["verdict"]["rule"] == "budget" and row["suggestion"] is not None


def _advise_editor(session: Session, policy: Policy, document: Document, ranking: Ranking) -> None:
    """Say how to get an editor, if it is the judge's cap and not the budget that keeps memories out of the file."""
    limits = policy.promotion
    cap, left = limits.judge_cap, sum(verdict.rule == "budget" for verdict in ranking.verdicts.values())
    if left and cap and cap < limits.budget_chars - len(document.text_with([])):
        session.warn(
            "judge_alone",
            f"Without an editor, only the best {cap:,} characters are filled, and {left:,} more lines stay searchable. "
            "An editor writes a fuller and better file: `slowwave connect` sets up your agent's own model, or set "
            "SLOWWAVE_EDITOR_MODEL. To have more of the judge's lines, set promotion.judge_chars in slowwave.toml.",
        )


def promotion_stage(ranker: Ranker, *, has_editor: bool) -> Stage:
    session, policy, file = ranker.session, ranker.policy, ranker.file

    def choose(document: Document, foreign: list[str]) -> Choice:
        ranking = choose_entries(session, policy, ranker.ranking(document), document, foreign)
        if not (has_editor or any(record.section for record in ranking.records.values())):
            _advise_editor(session, policy, document, ranking)
        return _choice(session, policy, ranker.ingest.judge, document, ranking)

    def promote(page: Page) -> None:
        file.publish(choose)
        file.ask_for_room([row["memory_id"] for row in verdicts.stored(session.store) if _lacks_room(row)])
        session.counts["file_chars"] = len(file.text() or "")
        session.counts["budget_chars"] = file.limits.budget_chars

    return Stage("promote", promote, one_page_if(file.is_open), writes_files=True, promotes=True)
