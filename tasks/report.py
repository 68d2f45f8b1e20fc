"""The last link: tell the owner what happened."""

from slowwave import links
from slowwave.chain import ChainRun
from slowwave.scheduling.prefect.artifacts import show_report
from slowwave.store.runs.stage import Stage
from slowwave.tasks.link import link


@link(then=show_report)
def report(run: ChainRun) -> list[Stage]:
    """Write the night's report to a file, and publish it in Prefect with any failed pages.

    If the policy asks for review, the earlier links have changed nothing that needs approval. This one then works out
    those changes on a copy, and stores them as proposals.
    """
    return links.report(run)
