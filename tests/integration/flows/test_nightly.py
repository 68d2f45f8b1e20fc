"""What a flow does follows from its parameters, and it runs the stages that every other caller runs."""

from itertools import groupby

import pytest
from operating import PrefectApi
from support import Agent
from two_nights import before_the_second_night, outcome

from slowwave.deployments.connection import prefect_connection

PAGES = "SELECT number, stage, status, size FROM pages WHERE workspace_id = %(workspace)s AND run_id = %(run)s"


@pytest.mark.parametrize(
    ("policy", "deciding"),
    [
        ("", ["repair", "embed", "consolidate", "rank", "promote", "sweep"]),
        ("review = true", ["embed", "rank", "propose"]),
    ],
)
def test_the_flow_and_a_plain_run_do_the_same_pages_in_the_same_order(environment, tmp_path, policy, deciding):
    through_prefect, plain = agents = [before_the_second_night(tmp_path / name) for name in ("flow", "plain")]
    for agent in agents:
        agent.policy(policy)

    pages = through_prefect.sql(f"{PAGES} ORDER BY number", run=through_prefect.workspace.dream().run_id)

    assert pages == plain.sql(f"{PAGES} ORDER BY number", run=plain.run().run_id)
    stages = [stage for stage, _ in groupby(page["stage"] for page in pages)]
    expected = ["ingest", "hand edits", *deciding, "report"]
    assert [stage for stage in stages if stage in expected] == expected
    assert outcome(through_prefect) == outcome(plain)


def test_within_a_users_own_flow_each_verb_acts_on_the_workspace_that_it_is_given(environment, tmp_path):
    agents = {verb: Agent(tmp_path / verb) for verb in ("repair", "promote", "sweep")}
    for agent in agents.values():
        agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n- Always lock the side gate.\n")
        agent.create("The lift is out of order.", expires="2026-03-10")
        agent.run("repair")
        agent.note("2026-03-01.md", "- Always lock the side gate.\n")
        agent.wait(days=1)

    with prefect_connection():
        from prefect import flow

        from slowwave import flows

        @flow
        def upkeep():
            return {verb: getattr(flows, verb)(str(agent.folder), now=agent.now) for verb, agent in agents.items()}

        results = upkeep()

    api = PrefectApi()
    for verb, agent in agents.items():
        latest, _ = agent.workspace.runs()
        assert (latest.id, latest.verb, latest.status) == (results[verb].run_id, verb, "completed")
        (flow_run,) = api.tagged("flow_runs", agent.workspace.info().name)
        assert flow_run["parent_task_run_id"]
    done = {
        verb: (agent.memory("kiln").status == "quarantined", agent.entries(), agent.memory("lift").status)
        for verb, agent in agents.items()
    }
    assert done == {
        "repair": (True, [], "active"),
        "promote": (False, ["Always lock the side gate."], "active"),
        "sweep": (False, [], "archived"),
    }
