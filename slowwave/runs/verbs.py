"""The stages of each verb, in order. A run passes over a stage that it has already been through."""

from slowwave.consolidation.stage import CONSOLIDATE
from slowwave.evidence.receipts import PRUNE_RECEIPTS
from slowwave.hosts.openclaw.stage import IMPORT
from slowwave.ingest.embeddings import EMBED
from slowwave.ingest.stage import INGEST
from slowwave.memory_file.file import HAND_EDITS
from slowwave.promotion.stage import PROMOTE, WITHDRAW
from slowwave.repair.secrets import WITHHOLD
from slowwave.repair.stage import REMOVE_LEFTOVERS, REPAIR_ROWS, REPAIR_SOURCES
from slowwave.reports.markdown import REPORT
from slowwave.retention.history import PRUNING
from slowwave.retention.rule_change import RECOMPUTE
from slowwave.retention.sweep import SWEEP
from slowwave.review.proposing import PROPOSE
from slowwave.runs.stage import Options, Stage
from slowwave.session import Session

GATHERING = (INGEST, IMPORT, HAND_EDITS, WITHHOLD, EMBED)
REPAIRING = (INGEST, WITHHOLD, REPAIR_ROWS, REPAIR_SOURCES, REMOVE_LEFTOVERS)
PROMOTING = (*GATHERING, CONSOLIDATE, PROMOTE)
SWEEPING = (RECOMPUTE, SWEEP, PRUNE_RECEIPTS, WITHDRAW)
REPORTING = (*PRUNING, REPORT)
RANKING = (*GATHERING, *REPAIRING, CONSOLIDATE)

STAGES = {
    "dream": (*GATHERING, *REPAIRING, *PROMOTING, *SWEEPING, *REPORTING),
    "repair": (*REPAIRING, WITHDRAW),
    "promote": PROMOTING,
    "sweep": SWEEPING,
}

PROPOSING = {
    "dream": (*GATHERING, PROPOSE["dream"], PRUNE_RECEIPTS, *REPORTING),
    "repair": (INGEST, WITHHOLD, PROPOSE["repair"], REMOVE_LEFTOVERS),
    "promote": (*GATHERING, PROPOSE["promote"]),
    "sweep": (RECOMPUTE, PROPOSE["sweep"], PRUNE_RECEIPTS),
}


def only_proposes(session: Session, options: Options) -> bool:
    """A dry run shows what would be proposed, so it does not."""
    return session.policy.review and not options.skip_review and not session.store.scratch


def stages_of(session: Session, verb: str, options: Options) -> tuple[Stage, ...]:
    return (PROPOSING if only_proposes(session, options) else STAGES)[verb]
