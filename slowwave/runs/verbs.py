"""The stages of each verb, in order. A run passes over a stage that it has already been through."""

from slowwave.consolidation.stage import CONSOLIDATE
from slowwave.evidence.receipts import PRUNE_RECEIPTS
from slowwave.ingest.embeddings import EMBED
from slowwave.ingest.stage import INGEST
from slowwave.promotion.stage import PROMOTE, WITHDRAW
from slowwave.repair.stage import REMOVE_LEFTOVERS, REPAIR_ROWS, REPAIR_SOURCES
from slowwave.retention.rule_change import RECOMPUTE
from slowwave.retention.sweep import SWEEP
from slowwave.runs.report import REPORT

GATHERING = (INGEST, EMBED)
REPAIRING = (INGEST, REPAIR_ROWS, REPAIR_SOURCES, REMOVE_LEFTOVERS)
PROMOTING = (INGEST, EMBED, CONSOLIDATE, PROMOTE)
SWEEPING = (RECOMPUTE, SWEEP, PRUNE_RECEIPTS, WITHDRAW)
REPORTING = (REPORT,)
RANKING = (*GATHERING, *REPAIRING, CONSOLIDATE)

STAGES = {
    "dream": (*GATHERING, *REPAIRING, *PROMOTING, *SWEEPING, *REPORTING),
    "repair": (*REPAIRING, WITHDRAW),
    "promote": PROMOTING,
    "sweep": SWEEPING,
}
