"""Running a verb without Prefect. On scratch state that is a dry run: the real code, with nothing left behind."""

import difflib
from collections.abc import Iterable
from importlib.metadata import version

from slowwave import files
from slowwave.errors import PageError
from slowwave.hosts.openclaw import stores
from slowwave.ingest.notes import scan_notes
from slowwave.judge.weights import load_weights
from slowwave.language.traces import Traces
from slowwave.memory_file.document import split_lines
from slowwave.notes.secrets import secret_lines
from slowwave.results import RunResult
from slowwave.runs.run import Run, Work
from slowwave.runs.stage import Options, Stage
from slowwave.runs.verbs import stages_of
from slowwave.session import Session
from slowwave.store import withheld
from slowwave.text import digest


def perform(run: Run, pages: Iterable[Work]) -> None:
    for work in pages:
        try:
            run.commit(work)
        except PageError as error:
            run.fail(work, error)


def run_stages(
    session: Session, verb: str, options: Options | None = None, stages: Iterable[Stage] | None = None
) -> RunResult:
    run = Run(session, verb, options)
    if stages is None:
        stages = stages_of(session, verb, run.options)
    if session.is_enabled():
        with run.recorded():
            for stage in stages:
                perform(run, run.work(stage))
    return run.result().model_copy(update={"diff": drafted_diff(session)})


def drafted_diff(session: Session) -> str:
    """What a session on scratch state would have changed in MEMORY.md."""
    if session.target is None or session.target not in session.drafts:
        return ""
    contents = (files.read_bytes(session.target) or b"", session.drafts[session.target])
    before, after = ([line.rstrip("\r\n") for line in split_lines(c.decode())] for c in contents)
    name = session.policy.promotion.target
    # A diff is shown and kept in many places. It would quote the very entry that is being withheld.
    hidden = {lines[index] for lines in (before, after) for index in secret_lines(lines)}
    if texts := withheld.wordings(session.store):
        hidden.update(filter(Traces(texts).are_in, before))
    diff = difflib.unified_diff(before, after, name, name, n=1, lineterm="")
    return "\n".join(line[0] + withheld.STAND_IN if line[1:] in hidden else line for line in diff)


def fingerprint(session: Session, verb: str, options: Options) -> str:
    """Changes whenever the outcome of a dry run could."""
    folder = session.workspace.folder
    return digest(
        version("slowwave"),
        f"{verb} {options} {session.today} {session.settings.embedding_model} {session.settings.text_in_prefect}",
        f"{session.url} {session.workspace} {session.store.revision()}",
        load_weights(session.settings.judge_weights).version,
        session.policy.model_dump_json(),
        stores.fingerprint(session),
        repr(folder and scan_notes(folder, session.policy)),
        repr(session.target and files.read_bytes(session.target)),
    )
