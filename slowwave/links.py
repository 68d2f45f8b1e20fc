"""The stages of each link, and the links of each chain. `tasks/` makes a Prefect task of each link."""

from dataclasses import replace

from slowwave.chain import Chain, ChainRun
from slowwave.dream import Dream
from slowwave.editor.answer import read_answer
from slowwave.errors import FileError
from slowwave.pipeline.consolidate.stage import consolidation_stage
from slowwave.pipeline.ingest.embeddings import embedding_stage, index_stage
from slowwave.pipeline.ingest.evidence.receipts import pruning_stage
from slowwave.pipeline.memory_file.file import hand_edits_stage, withdrawal_stage
from slowwave.pipeline.promote.stage import promotion_stage
from slowwave.pipeline.repair.secrets import withholding_stage
from slowwave.pipeline.repair.stage import leftovers_stage, rows_stage, sources_stage
from slowwave.pipeline.repair.taken_away import exclusion_stage
from slowwave.pipeline.report.markdown import report_stage
from slowwave.pipeline.sweep.history import history_stage, old_reports_stage
from slowwave.pipeline.sweep.rule_change import recompute_stage
from slowwave.pipeline.sweep.sweep import sweep_stage
from slowwave.pipeline.sweep.turns import expiry_stage
from slowwave.results import EditResult, RunResult
from slowwave.store.runs.stage import Options, Stage, one_page_if


def ingest(run: ChainRun) -> list[Stage]:
    dream, session = run.dream, run.session
    return [
        dream.ingest.stage(),
        dream.logs.stage(),
        *dream.host.import_stages(),
        hand_edits_stage(dream.file),
        exclusion_stage(dream.notebook, dream.file),
        withholding_stage(session, dream.notebook, dream.file, lambda: dream.cache),
    ]


def repair(run: ChainRun) -> list[Stage]:
    dream, session = run.dream, run.session
    stages = [
        _deciding(rows_stage(session, run.options)),
        _deciding(sources_stage(session, dream.notebook, run.options)),
        leftovers_stage(session, dream.notebook, dream.file),
    ]
    # What was taken out of play must leave the file. A promotion sees to that, if one follows.
    return stages if run.chain.has(promote) else [*stages, _withdrawal(dream)]


def consolidate(run: ChainRun) -> list[Stage]:
    dream, session, options = run.dream, run.session, run.options
    moves = dream.tidy.stage(lambda id: options.tidy or dream.policy.tidy.automatic, rules_too=options.tidy)
    return [
        *dream.editor.stages(ask=options.ask_editor),
        _deciding(dream.editor.replacing_stage()),
        embedding_stage(session, dream.policy, dream.embedder, options),
        index_stage(dream.store, dream.embedder),
        # In review it retires nothing, but still notes the conflicts and which memories it has compared.
        consolidation_stage(session, dream.policy, options, lambda retired, successor: not run.in_review),
        _deciding(moves),
    ]


def rank(run: ChainRun) -> list[Stage]:
    return [run.dream.ranker.stage()]


def promote(run: ChainRun) -> list[Stage]:
    dream = run.dream
    return [_writing_the_block(dream, promotion_stage(dream.ranker, has_editor=dream.editor.channel is not None))]


def sweep(run: ChainRun) -> list[Stage]:
    dream, session, policy = run.dream, run.session, run.dream.policy
    return [
        recompute_stage(session, run.options),
        expiry_stage(session, run.options),
        _deciding(sweep_stage(session, policy, run.options)),
        _withdrawal(dream),
        pruning_stage(session, policy),
        history_stage(session, policy, run.options),
        old_reports_stage(session, policy, dream.notebook),
    ]


def report(run: ChainRun) -> list[Stage]:
    dream, session = run.dream, run.session
    return [
        *([run.proposal_stage()] if run.in_review or run.options.run_id else []),
        dream.host.trust_stage(),
        *([report_stage(session, dream.policy, dream.notebook)] if run.chain.writes_report else []),
    ]


DREAM = Chain("dream", [ingest, repair, consolidate, rank, promote, sweep, report], writes_report=True)
RETRY = replace(DREAM, verb="retry")
REPAIR = DREAM.shortened("repair", without=[consolidate, rank, promote, sweep])
PROMOTE = DREAM.shortened("promote", without=[repair, sweep])
SWEEP = DREAM.shortened("sweep", without=[ingest, repair, consolidate, rank, promote])


def prepare_ranking(dry: Dream, *, strict: bool = False) -> RunResult:
    """Bring a dry copy to where tonight's dream would rank it. If `strict`, a failed page is an error."""
    options = Options(ask_editor=False, embed_turns=False)
    result = ChainRun(dry, replace(DREAM, verb="rank"), options).walk(stop_before=rank)
    if strict and result.failed_pages:
        raise FileError(result.failed_pages[0].error)
    return result


def edit(dream: Dream, answer: str, *, skip_review: bool) -> EditResult:
    """Take in an answer that the editor gave outside a dream, and bring the file up to date with it."""
    dream.policy.require_enabled()
    dream.editor.give(read_answer(answer))
    result = ChainRun(dream, replace(PROMOTE, verb="edit"), Options(skip_review=skip_review)).walk()
    return EditResult(**dict(result), refused=dream.editor.refused)


def _deciding(stage: Stage) -> Stage:
    return replace(stage, decides=True)


def _withdrawal(dream: Dream) -> Stage:
    return _writing_the_block(dream, replace(withdrawal_stage(dream.file), after_any_retry=True))


def _writing_the_block(dream: Dream, stage: Stage) -> Stage:
    """Skip the stage if the host would distrust the file after a write. The report says so."""
    may_write = one_page_if(lambda: not dream.host.guards(dream.policy.promotion.target))
    return replace(stage, decides=True, pages=lambda: stage.pages() if any(may_write()) else ())
