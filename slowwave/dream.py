"""The one list of stages, which flows, dry runs, plans and replay all run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from slowwave.editor.answer import Answer, read_answer
from slowwave.editor.request import Questions
from slowwave.editor.stage import Editor, verdicts_stage
from slowwave.errors import FileError, InputError, PageError
from slowwave.hosts import spool
from slowwave.hosts.openclaw import profiles, stores, trust
from slowwave.hosts.openclaw.stage import import_stage
from slowwave.hosts.tidy.stage import Tidy
from slowwave.model.extensions import extend
from slowwave.model.protocols import Parts
from slowwave.notes.embedding import Embedder
from slowwave.notes.judge.fitted import FittedJudge
from slowwave.pipeline.consolidate.stage import consolidation_stage
from slowwave.pipeline.ingest.embeddings import embedding_stage, index_stage
from slowwave.pipeline.ingest.evidence import receipts
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.memory_file.file import MemoryFile, hand_edits_stage, withdrawal_stage
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget, StoredTarget
from slowwave.pipeline.promote.stage import promotion_stage
from slowwave.pipeline.repair import stage as repair
from slowwave.pipeline.repair.secrets import withholding_stage
from slowwave.pipeline.report.markdown import report_stage
from slowwave.pipeline.sweep import sweep
from slowwave.pipeline.sweep.history import history_stage, old_reports_stage
from slowwave.pipeline.sweep.rule_change import recompute_stage
from slowwave.policy import DISABLED, Policy
from slowwave.results import EditResult, RunResult
from slowwave.settings import Settings, load_settings
from slowwave.store import documents, verdicts
from slowwave.store.access import open_session
from slowwave.store.copy import private_copy
from slowwave.store.runs import history, proposals
from slowwave.store.runs.changes import Change, changes_made, stamped
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options, Stage, one_page_if
from slowwave.store.schema import REVISIONS
from slowwave.store.session import Session
from slowwave.text import digest

VERBS = ("dream", "repair", "promote", "sweep", "edit")
_USUAL = Options()


class _Step(NamedTuple):
    stage: Stage
    also_in: str = ""
    """The verbs that take it, beside the dream."""
    decides: bool = False
    """While the policy asks for review, its changes are only proposed."""


class Dream:
    """One workspace's stages. Each is handed the parts that it needs, here and nowhere else."""

    def __init__(self, session: Session, policy: Policy, settings: Settings, parts: Parts) -> None:
        self.session, self.store, self.policy, self.settings = session, session.store, policy, settings
        self.judge = parts.judge
        self.embedder = Embedder(settings.embedding_model, settings.model_folder)
        self.notebook = Notebook(session.workspace.folder, policy, parts.sources)
        target = DryTarget(parts.target) if self.store.dry and parts.target is not None else parts.target
        self.file = MemoryFile(session, policy.promotion, target)
        self.openclaw = profiles.profile_of(settings, session.workspace.folder)
        quarantined = partial(trust.quarantined, session.workspace.folder, self.openclaw.state)
        self.ingest = Ingest(session, self.notebook, self.judge, self.file, quarantined)
        self.editor = Editor(Questions(session, self.notebook, self.file, self.judge), settings, lambda: self.cache)
        loaded_chars = partial(self.openclaw.loaded_chars_in, session.workspace.folder)
        self._guard = trust.Guard(
            session.workspace.folder, self.openclaw.state, policy, isinstance(parts.target, FileTarget)
        )
        self.tidy = Tidy(session, policy, self.notebook, self.file, self.judge, self._guard.guards, loaded_chars)
        self._parts = parts

    def _steps(self, options: Options, answer: Answer | None = None) -> list[_Step]:
        session, policy, notebook, file, judge = self.session, self.policy, self.notebook, self.file, self.judge
        moves = self.tidy.stage(lambda id: options.tidy or policy.tidy.automatic, rules_too=options.tidy)
        promotion = promotion_stage(session, policy, notebook, file, judge, self.ingest)
        return [
            _Step(self.ingest.stage(), "repair promote"),
            _Step(spool.spool_stage(session, policy), "promote"),
            _Step(import_stage(session, policy, notebook, self.openclaw.state), "promote"),
            _Step(hand_edits_stage(file), "promote"),
            _Step(withholding_stage(session, notebook, file, lambda: self.cache), "repair promote"),
            _Step(embedding_stage(session, policy, self.embedder, options), "promote"),
            _Step(index_stage(self.store, self.embedder), "promote"),
            _Step(repair.rows_stage(session, options), "repair", decides=True),
            _Step(repair.sources_stage(session, notebook, options), "repair", decides=True),
            _Step(repair.leftovers_stage(session, notebook, file), "repair"),
            _Step(consolidation_stage(session, policy, options), "promote", decides=True),
            *(_Step(stage, "edit") for stage in self._editor_stage(options, answer)),
            _Step(verdicts_stage(session), "promote", decides=True),
            _Step(moves, "promote", decides=True),
            _Step(self._unless_held_back(promotion), "promote", decides=True),
            _Step(recompute_stage(session, options), "sweep"),
            _Step(sweep.sweep_stage(session, policy, options), "sweep", decides=True),
            _Step(receipts.pruning_stage(session, policy), "sweep"),
            _Step(self._unless_held_back(withdrawal_stage(file)), "repair sweep", decides=True),
            _Step(trust.trust_stage(session, policy, self.openclaw.state), "promote"),
            _Step(history_stage(session, policy, options)),
            _Step(old_reports_stage(session, policy, notebook)),
            _Step(report_stage(session, policy, notebook)),
        ]

    def stages(self, verb: str, options: Options = _USUAL, answer: Answer | None = None) -> list[Stage]:
        """In review, one stage that proposes stands in for all that decide. A dry run shows what that would be."""
        in_review = self.policy.review and not options.skip_review and not self.store.dry
        if verb == "retry":
            return self._stages_to_redo(options, in_review)
        wanted = {"edit", "promote"} if verb == "edit" else {verb}
        steps = [step for step in self._steps(options, answer) if wanted & {"dream", *step.also_in.split()}]
        proposal = self._proposal_stage(verb, options)
        stages = [proposal if step.decides and in_review else step.stage for step in steps]
        return list(reversed(dict.fromkeys(reversed(stages))))  # last, so that it sees what the others stored

    def run(
        self, verb: str, options: Options = _USUAL, run: Run | None = None, answer: Answer | None = None
    ) -> RunResult:
        """A flow gives a `run` whose pages are Prefect's tasks. With an `answer`, the editor is not asked."""
        result = self._perform(run or Run(self.session, verb), lambda: self.stages(verb, options, answer))
        diff = "\n".join(filter(None, [self.tidy.dry_diff(), self.file.dry_diff()]))
        return result.model_copy(update={"diff": diff})

    def run_until_promotion(self) -> RunResult:
        """For a dry copy, which can then be ranked as tonight's dream would."""
        stages = takewhile(lambda stage: stage.name != "promote", self.stages("dream", Options(ask_editor=False)))
        return self._perform(Run(self.session, "rank"), lambda: stages)

    def reach_promotion(self) -> None:
        """The same, for an answer that would mislead if a page had failed."""
        for page in self.run_until_promotion().failed_pages:
            raise FileError(page.error)

    def edit(self, answer: str, *, skip_review: bool) -> EditResult:
        self.policy.require_enabled()
        result = self.run("edit", Options(skip_review=skip_review), answer=read_answer(answer))
        return EditResult(**dict(result), refused=self.editor.taken.refused)

    def decide(self, verb: str, options: Options = _USUAL) -> tuple[RunResult, list[Change]]:
        """Run it, and list what it changed."""
        result = self.run(verb, replace(options, tidy=True))
        return result, [*self.tidy.made, *stamped(self.store, changes_made(self.session))]

    @contextmanager
    def dry_copy(self) -> Iterator["Dream"]:
        with private_copy(self.store) as store:
            session = Session(store, self.session.workspace, self.session.rule, self.session.now)
            yield Dream(session, self.policy, self.settings, self._parts)

    def is_enabled(self) -> bool:
        """Warns if it is not."""
        if not self.policy.enabled:
            self.session.warn("workspace_disabled", DISABLED)
        return self.policy.enabled

    @property
    def cache(self) -> Path:
        """Holds the workspace's cached dry runs, if it exists."""
        return self.settings.cache_folder / self.session.workspace.salt

    def terms(self) -> str:
        """Changes whenever the same notes and the same store could have another outcome."""
        return digest(
            f"{_release()} {self.session.workspace} {self.embedder.model} {self.judge.version}",
            self.policy.model_dump_json(),
            repr(self.editor.channel and self.editor.channel.name),
            self.settings.model_dump_json(include={"editor_page_tokens", "editor_max_tokens", "editor_max_drop_share"}),
        )

    def stamps(self) -> str:
        """Changes with any file that a dream reads, but the target."""
        return digest(
            spool.fingerprint(self.session.workspace.folder),
            stores.fingerprint(self.session, self.openclaw.state),
            repr((self.notebook.scan(), self.file.beside())),
        )

    def fingerprint(self, verb: str, options: Options) -> str:
        """Changes whenever the outcome of a dry run could."""
        return digest(
            f"{verb} {options} {self.session.today} {self.settings.text_in_prefect}",
            f"{self.store.url} {self.store.revision()} {self.terms()} {self.stamps()} {self.file.text()!r}",
        )

    def _perform(self, run: Run, stages: Callable[[], Iterable[Stage]]) -> RunResult:
        """The stages are asked for once the run holds the workspace."""
        if self.is_enabled():
            with run.recorded():
                run.perform(stages())
        return run.result()

    def _unless_held_back(self, stage: Stage) -> Stage:
        """Of a stage that writes the block. The trust stage tells why it did not."""
        is_free = one_page_if(lambda: not self._guard.holds_back_dreams())
        return replace(stage, pages=lambda: stage.pages() if any(is_free()) else ())

    def _editor_stage(self, options: Options, answer: Answer | None) -> list[Stage]:
        if answer is not None:
            return [self.editor.answer_stage(answer)]
        return [self.editor.asking_stage()] if options.ask_editor else []

    def _stages_to_redo(self, options: Options, in_review: bool) -> list[Stage]:
        run_id, pages = history.pages_to_redo(self.session, options.run_id, options.page)
        allowed = [step.stage for step in self._steps(_USUAL) if not (step.decides and in_review)]
        stages = {stage.name: stage for stage in [*allowed, *(self._proposal_stage(verb, _USUAL) for verb in VERBS)]}
        if deciding := next((page for page in pages if page.stage not in stages), None):
            raise InputError(
                f"The policy asks for review, and redoing page {deciding.id} ({deciding.stage}) would act at once. "
                "Nothing was changed. A dream proposes that work; to act at once, retry with --skip-review."
            )
        redone = [replace(stages[name], redoes=(run_id, pages)) for name in dict.fromkeys(p.stage for p in pages)]
        if any(stage.name == "edit" for stage in redone):  # so that its verdicts take effect
            redone += [stages[name] for name in (["propose edit"] if in_review else ["verdicts", "promote"])]
        return redone if in_review else [*redone, stages["withdraw"]]

    def _proposal_stage(self, verb: str, options: Options) -> Stage:
        name = "propose" if verb == "dream" else f"propose {verb}"
        return Stage(name, lambda page: self._propose(verb, options), writes_files=True)

    def _propose(self, verb: str, options: Options) -> None:
        """Put what the verb would decide now in the place of its earlier proposals."""
        if options.restart:
            self.store.save(sweep.CURSOR_KEY, None)
        with self.dry_copy() as copy:
            result, changes = copy.decide(verb, replace(options, ask_editor=False))
            passed_over = verdicts.stored(copy.store)
        for page in result.failed_pages:
            if page.stage != "ingest":  # an unreadable note has failed in the run itself
                raise PageError(f"the {page.stage} stage failed: {page.error}")
        with self.session.transaction():
            proposals.renew(self.session.store, verb, changes)
            verdicts.replace_all(self.store, passed_over)
        proposals.announce(self.session, result, changes)


@contextmanager
def open_dream(
    name_or_folder: str | Path,
    now: datetime | None = None,
    *,
    changes: bool = False,
    for_run: bool = False,
    dry: bool = False,
) -> Iterator[Dream]:
    settings = load_settings()
    opened = open_session(name_or_folder, now, changes=changes, for_run=for_run, dry=dry, settings=settings)
    with opened as (session, policy):
        yield dream_of(session, policy, settings)


def dream_of(session: Session, policy: Policy, settings: Settings) -> Dream:
    folder = session.workspace.folder
    target = FileTarget(folder / policy.promotion.target) if folder else StoredTarget(session.store)
    parts = Parts(FittedJudge(settings.judge_weights), target)
    if folder is None:
        parts.sources[documents.SOURCE] = documents.Documents(session.store)
    extend(parts, settings.extensions, session.workspace.info, policy.notes.folder)
    return Dream(session, policy, settings, parts)


@cache
def _release() -> str:
    return f"{version('slowwave')} {REVISIONS[-1]}"
