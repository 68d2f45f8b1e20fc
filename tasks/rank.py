"""The fourth link: say what each memory is worth."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.scheduling.prefect.artifacts import show_ranking
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link(then=show_ranking)
def rank(run: ChainRun) -> list[Stage]:
    """Score every memory that could enter MEMORY.md, store the scores, and publish the best as a table.

    A score adds up how lasting the text seems, how often it was noted or searched for, and the feedback on it.
    """
    return links.rank(run)
