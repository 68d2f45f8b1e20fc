"""What a run shows in Prefect's UI."""

from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from slowwave.runs.report import report_lines
from slowwave.runs.run import Run


@task(name="publish report", cache_policy=NO_CACHE, persist_result=False)
def publish_report(run: Run) -> None:
    lines = report_lines(run.session, with_text=run.session.settings.text_in_prefect)
    create_markdown_artifact("\n".join(lines), key="slowwave-report", description="What the dream changed")
