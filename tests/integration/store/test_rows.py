import subprocess
import sys

from support import Agent

from slowwave.store.schema import WORKSPACE_TABLES

KILN = "The kiln is fired on Mondays."
QUICK_VERBS = """
import sys, slowwave
workspace = slowwave.Workspace(sys.argv[1])
workspace.explain("kiln")
workspace.write([{"action": "create", "text": "The glaze is kept in the shed.", "rationale": "said"}])
(found, *_) = workspace.search("kiln")
workspace.record([{"time": "2026-03-01T00:00Z", "feedback": "helpful", "ids": [found.id]}])
workspace.list(), workspace.status()
print(*sys.modules)
"""


def test_rows_are_the_workspaces_own_and_a_dry_copy_leaves_them_alone(agent, tmp_path):
    other = Agent(tmp_path / "other")
    for each in (agent, other):
        each.workspace.write([{"action": "create", "text": KILN, "rationale": "said"}])
    with agent.open() as dream, other.open() as others:
        with dream.dry_copy() as copy:
            copy.store.table("memories").update(text="dry")
            assert copy.store.table("memories").values("text") == ["dry"]
        assert dream.store.table("memories").values("text") == [KILN]
        dream.store.clear()
        assert [each.store.table("memories").count() for each in (dream, others)] == [0, 1]


def test_columns_and_keys_stand_in_the_databases_order(agent):
    with agent.open() as dream:
        for name in WORKSPACE_TABLES:
            table = dream.store.table(name)
            columns = [column.name for column in dream.store.execute(f"SELECT * FROM {name} LIMIT 0").description]
            key = dream.store.value(f"SELECT pg_get_indexdef('{name}_pkey'::regclass)").replace('"', "")
            assert table.columns == [column for column in columns if column != "workspace_id"]
            assert key.endswith(f"(workspace_id, {', '.join(table.key)})")


def test_the_quick_verbs_do_not_load_sqlmodel(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n")
    agent.workspace.list()  # a first migration does load it
    done = subprocess.run([sys.executable, "-c", QUICK_VERBS, agent.folder], capture_output=True, text=True, check=True)
    assert not {"sqlmodel", "sqlalchemy"} & set(done.stdout.split())
