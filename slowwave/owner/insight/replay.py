"""Replays a workspace's history night by night on a private copy, to measure a policy."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path

from slowwave.chain import Chain, ChainRun
from slowwave.dream import Dream
from slowwave.errors import InputError, SlowwaveError
from slowwave.model.decay import Rule
from slowwave.model.protocols import Parts
from slowwave.owner.insight.outcome import Night, Replay, WantedAgain, frame_of, measure
from slowwave.owner.insight.past import Past
from slowwave.pipeline.ingest.evidence.intake import add_evidence
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.published import written_entries
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget
from slowwave.policy import Policy, read_policy
from slowwave.progress import progress
from slowwave.store.connections import Row
from slowwave.store.copy import private_copy
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_LOOK_AHEAD = timedelta(days=7)
_SHORTEST_ENTRY_CHARS = 4
_WARNINGS_PASSED_ON = {"budget_full", "model_unavailable", "note_skipped", "note_unreadable"}


def replay(stored: Dream, chain: Chain, policy_file: Path | None, most_nights: int) -> Replay:
    stored.policy.require_enabled()
    if most_nights < 1:
        raise InputError(f"{most_nights} nights cannot be replayed. Ask for one or more.")
    policy = _policy_from(policy_file, stored.policy.timezone) if policy_file else stored.policy
    nights = []
    with _blank_copy(stored, policy) as dry:
        past = Past(stored, dry)
        dreamer, days = _Dreamer(dry, chain, past), _days(past.days(), most_nights)
        with progress("Replay", len(days)) as advance:
            for count, day in enumerate(days):
                dry.store.refresh_statistics(count)
                nights.append(dreamer.dream_after(day))
                advance(1)
    frame, session = frame_of(nights), stored.session
    for warning in dry.session.warnings:
        if warning.code in _WARNINGS_PASSED_ON:
            session.warn(warning.code, warning.message.replace(str(dry.session.workspace.folder), "."))
    if nights and not frame["recalls"].any():
        session.warn(
            "no_recalls", "No recalls follow these nights, so no share was measured. `slowwave record` adds them."
        )
    if past.unplaced:
        session.warn(
            "evidence_left_out",
            f"{len(past.unplaced):,} pieces of evidence were left out: the notes no longer hold their memories, "
            "or hold them only in an undated note that was saved after the last night.",
        )
    return Replay(
        policy=str(policy_file or "the current policy"),
        budget_chars=policy.promotion.budget_chars,
        slowwave=measure(frame),
        newest_first=measure(frame, "newest_first_"),
        archived=frame["archived"].sum(),
        wanted_again=list(dreamer.wanted_again.values()),
        nights=nights,
        warnings=stored.session.warnings,
    )


def _policy_from(path: Path, timezone: str) -> Policy:
    policy = read_policy(path)
    return policy if "timezone" in policy.model_fields_set else policy.model_copy(update={"timezone": timezone})


@contextmanager
def _blank_copy(stored: Dream, policy: Policy) -> Iterator[Dream]:
    """Yield an empty copy of the workspace, keeping only MEMORY.md's hand-written text, which uses up budget."""
    policy = policy.model_copy(update={"enabled": True, "review": False})
    with tempfile.TemporaryDirectory(prefix="slowwave-") as folder, private_copy(stored.store, empty=True) as store:
        workspace = replace(stored.session.workspace, folder=Path(folder))
        session = Session(store, workspace, Rule.of(policy), stored.session.now)
        target = DryTarget(FileTarget(Path(folder, policy.promotion.target)))
        target.write(stored.file.read().text_with([]), replacing=None)
        yield Dream(session, policy, stored.settings, Parts(stored.judge, target))


def _days(eventful: list[date], most: int) -> list[date]:
    """Return the consecutive days to replay: at most `most` of them, ending on the last day with events."""
    count = min((eventful[-1] - eventful[0]).days + 1, most) if eventful else 0
    return [eventful[-1] - timedelta(days=back) for back in reversed(range(count))]


class _Dreamer:
    def __init__(self, dry: Dream, chain: Chain, past: Past) -> None:
        self.dry, self.session, self.chain, self.past = dry, dry.session, chain, past
        self.wanted_again: dict[str, WantedAgain] = {}
        self.entries: dict[str, str] = {}
        self.newest: dict[str, str] = {}

    def dream_after(self, day: date) -> Night:
        past = self.past
        self.session.now = self.session.in_zone(datetime.combine(day + timedelta(days=1), time()))
        self.session.counts.clear()
        past.link_notes()
        self.dry.ingest.catch_up()
        with self.session.transaction():
            past.write_memories()
            past.decide_by_hand()
            evidence = past.take_evidence()
            self._note_wanted(evidence)
            add_evidence(self.session, evidence)
            past.copy_embeddings()
        for page in ChainRun(self.dry, self.chain, Options(ask_editor=False)).walk().failed_pages:
            raise SlowwaveError(f"The night after {day} failed in its {page.stage} stage: {page.error}")
        return self._measure(day)

    def _note_wanted(self, evidence: list[Row]) -> None:
        wanted = {row["memory_id"]: row["at"] for row in evidence if row["kind"] in ("recall", "helpful")}
        for row in self.dry.store.rows(SQL["retired"], ids=list(wanted)):
            if (since := row.pop("since")) < (at := wanted[row["id"]]):
                again = WantedAgain(
                    **row, archived_on=self.session.local_day(since), wanted_on=self.session.local_day(at)
                )
                self.wanted_again.setdefault(again.id, again)

    def _measure(self, day: date) -> Night:
        entries, newest = written_entries(self.dry.store), dict(self._newest_first())
        recalled = self.past.recalls_before(self.session.now + _LOOK_AHEAD)
        night = Night(
            day=day,
            entries=len(entries),
            chars=len(self.dry.file.text() or ""),
            archived=self.session.counts["archived"],
            recalls=len(recalled),
            held=sum(id in entries for id in recalled),
            churn=_churn(self.entries, entries),
            newest_first_held=sum(id in newest for id in recalled),
            newest_first_churn=_churn(self.newest, newest),
        )
        self.entries, self.newest = entries, newest
        return night

    def _newest_first(self) -> Iterator[tuple[str, str]]:
        """Yield the entries of the baseline, which simply fills the same budget with the newest memories."""
        document = self.dry.file.read()
        room = layout.budget(self.dry.file.limits) - layout.size_of(document.text_with([]))
        for row in self.dry.store.rows(SQL["newest"], limit=max(room.chars, 0) // _SHORTEST_ENTRY_CHARS):
            if not (cost := layout.cost_of(row["text"], document)).fits_in(room):
                return
            room -= cost
            yield row["id"], row["text"]


def _churn(before: Mapping[str, str], after: Mapping[str, str]) -> float | None:
    left = sum(len(text) for id, text in before.items() if id not in after)
    return left / sum(map(len, before.values())) if before else None
