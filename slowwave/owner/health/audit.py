"""Report what `repair` would find, without fixing it."""

from slowwave.dream import Dream
from slowwave.pipeline.memory_file.published import is_interrupted
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.pipeline.repair.secrets import stored_secrets
from slowwave.pipeline.repair.stage import invalid_ids, leftover_files
from slowwave.results import AuditResult, Finding
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

_MESSAGES = {
    "dangling_sources": "Memories whose notes or lines are gone. `slowwave repair` quarantines them.",
    "invalid_rows": "Rows that are faulty or hold a placeholder. `slowwave repair` retires them.",
    "stored_secrets": "Memories that seem to hold a secret. `slowwave repair` withholds them.",
    "set_aside_rows": "Faulty rows that were set aside. `slowwave restore ID` gives one a fresh state.",
    "interrupted_runs": "Runs whose process died. The next run records that, and does their work.",
    "interrupted_write": "A write of MEMORY.md was cut short. `slowwave repair` completes it.",
    "leftover_files": "Temporary files of a killed run. `slowwave repair` removes them.",
}


def audit(dream: Dream) -> AuditResult:
    store = dream.store
    counts = dict.fromkeys(_MESSAGES, 0)
    if not store.value(SQL["lock_is_held"], lock=Lock.RUN):
        counts["interrupted_runs"] = store.table("runs").where(status="running").count()
        counts["interrupted_write"] = int(is_interrupted(store))
        counts["leftover_files"] = len(leftover_files(dream.notebook, dream.file))
    with dream.dry_copy() as copy:
        if copy.is_enabled():
            copy.ingest.catch_up()
        losses_are_suspect(copy.session, copy.notebook)
        counts["dangling_sources"] = copy.store.value(SQL["dangling"])
        counts["invalid_rows"] = len(invalid_ids(copy.store))
        counts["stored_secrets"] = len(stored_secrets(copy.store, copy.notebook))
        rows = copy.store.table("lifecycle")
        counts["set_aside_rows"] = rows.where(rows["set_aside"].is_not(None)).count()
    findings = [Finding(code=code, count=n, message=_MESSAGES[code]) for code, n in counts.items() if n]
    return AuditResult(counts=counts, findings=findings, warnings=copy.session.warnings)
