import re
from datetime import UTC, datetime
from importlib.resources import files

import psycopg
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine

from slowwave.owner.health.schedule import Pauses
from slowwave.store.schema import VERSION_TABLE, WORKSPACE_TABLES
from slowwave.store.tables import METADATA

CATALOGUE = """
SELECT t.relname, part
FROM pg_class t, LATERAL (
    SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod), attcollation, attnotnull, atthasdef)
    FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped
    UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = t.oid
    UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = t.oid
) parts (part)
WHERE t.relkind = 'r' AND t.relnamespace = {schema} AND t.relname !~ '^(vectors|terms)_[0-9]'  -- which dreams make
"""


@pytest.fixture
def connection(agent):
    with agent.open() as dream:
        engine = create_engine(
            "postgresql+psycopg://", creator=lambda: psycopg.connect(dream.store.url), poolclass=NullPool
        )
        with engine.connect() as connection:
            yield connection


def catalogue(connection, schema):
    rows = connection.exec_driver_sql(CATALOGUE.format(schema=schema))
    return {(table, re.sub(r"\b(public|pg_temp\w*)\.", "", part)) for table, part in rows if table != VERSION_TABLE}


def test_the_migrations_make_what_the_tables_declare(connection):
    migrated = catalogue(connection, "current_schema()::regnamespace")
    METADATA.create_all(connection.execution_options(schema_translate_map={None: "pg_temp"}), checkfirst=False)
    declared = catalogue(connection, "pg_my_temp_schema()")
    assert any("USING gin" in part for _, part in declared)
    assert migrated == declared


def test_every_table_of_a_workspace_is_listed_after_those_that_it_refers_to():
    order = [
        "workspaces",
        "tokens",
        "quiet_periods",
        "jobs",
        "fleet",
        "installation",
        "memory_terms",
        *WORKSPACE_TABLES,
    ]
    assert set(order) == set(METADATA.tables)
    for name, table in METADATA.tables.items():
        assert all(order.index(key.column.table.name) < order.index(name) for key in table.foreign_keys)


def test_jobs_and_pauses_outlast_the_renaming_of_their_tables(connection):
    def upgrade(revision):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(files("slowwave.store") / "migrations"))
        command.upgrade(config, revision)

    sql = connection.exec_driver_sql  # The transaction is never committed.
    sql("CREATE SCHEMA earlier; SET LOCAL search_path = earlier, public")
    sql(f"CREATE TABLE {VERSION_TABLE} (version_num text PRIMARY KEY)")
    upgrade("v0007")
    sql("INSERT INTO workspaces (id, name, scheduled, salt, revision, created_at) VALUES (1, 'a', true, '', 0, now())")
    sql("INSERT INTO turns (scope_id, due_at, tries) VALUES (1, now(), 2)")
    stored = '{"switched_off": true, "excused_until": "2026-03-01T00:00:00Z"}'
    sql(f"INSERT INTO marks (workspace_id, name, value) VALUES (1, 'overrides', '{stored}')")

    upgrade("v0008")

    assert sql("SELECT tries, requested FROM jobs WHERE due_at = now()").all() == [(2, True)]
    pauses = Pauses(**sql("SELECT value FROM marks WHERE name = 'pauses'").scalar_one())
    assert pauses == Pauses(switched_off=True, skipped_until=datetime(2026, 3, 1, tzinfo=UTC))
