"""The first link: bring the store up to date with the day."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link()
def ingest(run: ChainRun) -> list[Stage]:
    """Read what is new since the last run.

    Each statement in a new or changed note becomes a memory, and the agent's searches are counted as evidence. Edits
    that the owner made in MEMORY.md are taken as decisions. A memory that seems to hold a secret is withheld.
    """
    return links.ingest(run)
