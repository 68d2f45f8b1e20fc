"""Taking an answer in, and ending the round once each of its drafts is decided."""

from slowwave.editor import choice
from slowwave.editor.answer import Answer, Finding
from slowwave.editor.checks import Checks, lose, reason_to_hold, refuse
from slowwave.editor.desk import Desk
from slowwave.editor.drafting import Drafting
from slowwave.editor.limits import Usage
from slowwave.editor.round import Ticket
from slowwave.editor.storing import Storing
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.results import RefusedEdit
from slowwave.store import entries, readings

_STRICTNESS = ("accept", "ask_owner", "refuse")


def fresh_desk(ingest: Ingest) -> Desk:
    """Return a view whose round holds only drafts that can still be decided. Call it in a transaction."""
    ingest.session.store.lock_identities()
    desk = Desk(ingest)
    if desk.round.drafts:
        desk.drop_outdated_drafts()
        end_round_if_decided(desk)
    return desk


def take_answer(desk: Desk, ticket: Ticket, answer: Answer, drop_share: float) -> list[RefusedEdit]:
    """Take the answer in, inside the caller's transaction. Returns its lines that were refused."""
    usage = Usage.today(desk.session)
    storing = Storing(desk, usage, drop_share)
    if ticket.task == "write":
        refused = Drafting(desk, ticket).take(answer)
    else:
        refused = _take_findings(desk, ticket, answer, storing)
    if not desk.round.unchecked:
        storing.retire()
        choice.carry_out(desk)
    desk.round.ticket = None
    end_round_if_decided(desk)
    readings.note_answer(desk.session)
    usage.save(desk.session)
    return sorted([*answer.refused, *refused], key=lambda refusal: refusal.line)


def _take_findings(desk: Desk, ticket: Ticket, answer: Answer, storing: Storing) -> list[RefusedEdit]:
    """Store, hold or refuse each draft as the second reading says. Returns the lines that name no draft."""
    checks, refused = Checks(desk), []
    findings: dict[str, Finding] = {}
    for number, action in answer.actions.items():
        if not isinstance(action, Finding) or action.id not in ticket.items:
            refused.append(RefusedEdit(line=number, reason="it names no item of the request"))
            continue
        key = ticket.items[action.id]
        findings[key] = max(findings.get(key, action), action, key=lambda it: _STRICTNESS.index(it.action))
    asked = [draft for draft in desk.round.unchecked if draft.key in ticket.items.values()]
    desk.round.drafts = [draft for draft in desk.round.drafts if draft not in asked]
    # Additions go first, so that they count as what is left when a replacement takes entries out.
    for draft in sorted(asked, key=lambda draft: len(draft.replaces)):
        if draft.replaces:
            desk.reload()
        finding = findings.get(draft.key)
        replaced = desk.replaced_by(draft)
        if finding is None:
            refuse(desk, draft, "the second reading did not accept it")
        elif finding.action == "refuse":
            refuse(desk, draft, checks.reason(finding.reason, "the second reading refused it"))
        elif reason := checks.unrepeatable(draft.section, draft.text) or checks.barred(draft):
            lose(desk, reason)
        elif finding.action == "ask_owner":
            storing.add(draft, replaced, checks.reason(finding.reason, "the second reading left it to you"))
        else:
            storing.add(draft, replaced, reason_to_hold(draft, replaced))
    desk.reload()
    return refused


def end_round_if_decided(desk: Desk) -> None:
    """Save the round. If no draft is left, its lines now count as read, and what nothing bears out is retired."""
    round = desk.round
    if not round.drafts:
        desk.reload()
        unfounded = [entry for entry in desk.doubted() if entry.id in round.doubted]
        entries.update(desk.store, [e.id for e in unfounded if e.suspended], retiring="its sources no longer say it")
        entries.update(desk.store, [e.id for e in unfounded if not e.suspended], doubt=None)
        for path in {path for path, _ in round.read}:
            if (lines := desk.notes.lines(path)) is not None:
                keys = [key for other, key in round.read if other == path]
                readings.record(desk.store, path, desk.notes.versions[path], lines, keys)
        desk.conversations.mark_read(round.read)
        desk.reload()
        round.read, round.doubted, round.retirements = [], [], {}
    round.save(desk.store)
