"""The Prefect tasks that the flows chain: one for each link. `link.py` and `pages.py` say how they are run."""

from slowwave.tasks.consolidate import consolidate
from slowwave.tasks.ingest import ingest
from slowwave.tasks.promote import promote
from slowwave.tasks.rank import rank
from slowwave.tasks.repair import repair
from slowwave.tasks.report import report
from slowwave.tasks.sweep import sweep

__all__ = ["consolidate", "ingest", "promote", "rank", "repair", "report", "sweep"]
