"""A database of the user's own, and the ones that will not do."""

import uuid
from urllib.parse import quote

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from slowwave import InputError, services
from slowwave.errors import ServiceError
from slowwave.settings import load_settings
from slowwave.store.schema import ensure_schema


@pytest.fixture
def database(environment):
    """The URL of an empty database, and a superuser's connection to it."""
    name = f"own_{uuid.uuid4().hex[:8]}"
    with services.database(load_settings()) as url, psycopg.connect(url, autocommit=True) as admin:
        if admin.info.parameter_status("is_superuser") != "on":
            pytest.skip("needs a role that can create databases and roles")
        admin.execute(f"CREATE ROLE {name}")
        admin.execute(f"CREATE DATABASE {name} OWNER {name}")
        options = conninfo_to_dict(url) | {"dbname": name}
        with psycopg.connect(**options, autocommit=True) as superuser:
            query = "&".join(f"{key}={quote(value, safe='')}" for key, value in options.items())
            yield f"postgresql://?{query}&options=-crole%3D{name}", superuser
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        admin.execute(f"DROP ROLE {name}")


def test_without_pgvector_the_remedy_is_named_and_with_it_no_superuser_is_needed(database, agent, monkeypatch):
    url, superuser = database
    monkeypatch.setenv("SLOWWAVE_DATABASE_URL", url)
    with pytest.raises(InputError, match=r"lacks pgvector.*CREATE EXTENSION vector"):
        agent.memories()
    superuser.execute("CREATE EXTENSION vector")
    agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n")
    assert agent.run(dry_run=True).counts["promoted"] == agent.run().counts["promoted"] == 1
    assert superuser.execute("SELECT count(*) FROM memories").fetchone() == (1,)


def test_a_newer_schema_is_refused(database):
    url, superuser = database
    superuser.execute("CREATE EXTENSION vector")
    ensure_schema(url)
    superuser.execute("UPDATE slowwave_version SET version_num = 'v9999'")
    with pytest.raises(InputError, match=r"newer schema.*Upgrade slowwave"):
        ensure_schema(url)


def test_another_kind_of_database_is_refused(agent, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_DATABASE_URL", "sqlite:///memory.db")
    with pytest.raises(InputError, match="PostgreSQL"):
        agent.memories()


def test_a_server_that_is_not_there_is_an_error_without_the_password(agent, monkeypatch, tmp_path):
    monkeypatch.setenv("SLOWWAVE_DATABASE_URL", f"postgresql://me:hush-hush@/memory?host={tmp_path}")
    with pytest.raises(ServiceError, match="SLOWWAVE_DATABASE_URL") as raised:
        agent.memories()
    assert "hush" not in str(raised.value)
