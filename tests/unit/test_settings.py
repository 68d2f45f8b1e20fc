import os
from pathlib import Path

import pytest

from slowwave.errors import InputError
from slowwave.home import LOCAL_URL_VARIABLE, Home, api_url, write_state
from slowwave.services import own_servers
from slowwave.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLOWWAVE_", "PREFECT_", "OPENCLAW_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SLOWWAVE_HOME", str(tmp_path))
    return tmp_path


def test_folders_follow_the_home(home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setenv("SLOWWAVE_HOME", "state")
    settings = load_settings()
    assert settings.model_folder == home / "state/models"
    assert settings.programs_folder == home / "state/programs"
    assert settings.openclaw_state_dir == (Path.home() / ".openclaw").resolve()
    assert not settings.home.exists()
    assert settings.cache_folder.stat().st_mode & 0o777 == 0o700


def test_variables_win_over_the_file_unless_empty(home, monkeypatch):
    (home / "settings.toml").write_text("concurrency = 5\nidle_minutes = 3\n", encoding="utf-8-sig")
    monkeypatch.setenv("SLOWWAVE_CONCURRENCY", "7")
    monkeypatch.setenv("SLOWWAVE_IDLE_MINUTES", "")
    monkeypatch.setenv("PREFECT_API_URL", "")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(home / "claw"))
    settings = load_settings()
    assert (settings.concurrency, settings.idle_minutes, settings.prefect_api_url) == (7, 3, None)
    assert settings.openclaw_state_dir == home / "claw"
    assert "port" not in settings.model_fields_set


def test_a_given_home_supplies_the_file(home):
    (home / "other").mkdir()
    (home / "other/settings.toml").write_text("port = 5000")
    assert Settings(home=home / "other").port == 5000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"concurency = 1", "nearest known key is 'concurrency'"),
        (b"\nport = \n", "line 2"),
        (b"port = 70000", "'port'"),
        (b"idle_minutes = nan", "'idle_minutes'"),
        (b"home = '/elsewhere'", "SLOWWAVE_HOME"),
        (b"# caf\xe9", "not UTF-8"),
        (b"webhook_url = 'ftp://example.org/hunter2'", "'webhook_url': should be an http"),
        (b"webhook_url = 'http://example.org:hunter2'", "'webhook_url': should be an http"),
    ],
)
def test_a_bad_file_is_explained(home, content, message):
    (home / "settings.toml").write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        load_settings()
    assert "settings.toml" in str(caught.value)
    assert "hunter2" not in str(caught.value)
    assert "factory" not in str(caught.value)


def test_secrets_stay_out_of_the_repr():
    settings = Settings(database_url="postgresql://u:hunter2@h/d", webhook_url="https://example.org/hunter2")
    assert "hunter2" not in repr(settings) + str(settings)


@pytest.mark.parametrize("url", [api_url(5001), api_url(4200), "https://prefect.example.org/api", None])
def test_text_goes_only_to_the_local_prefect_however_the_server_was_chosen(home, monkeypatch, url):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from slowwave.scheduling.prefect.privacy import allows_text

    write_state(Home(home).private_folder("services") / "prefect.port", "5001")
    with temporary_settings({PREFECT_API_URL: url}):  # As a profile would, without the variable.
        assert allows_text(load_settings()) == (url == api_url(5001))
        monkeypatch.setenv("SLOWWAVE_TEXT_IN_PREFECT", "true")
        assert allows_text(load_settings())


def test_the_local_address_is_not_taken_for_the_users_own(home, monkeypatch):
    url = api_url(5001)
    monkeypatch.setenv("PREFECT_API_URL", url)
    assert load_settings().prefect_api_url == url
    with monkeypatch.context() as inherited:
        inherited.setenv(LOCAL_URL_VARIABLE, url)
        assert load_settings().prefect_api_url is None
    Home(home).private_folder("services")
    Home(home).port_file.write_text("5001")
    assert load_settings().prefect_api_url is None


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg"])
def test_postgresql_urls_become_libpq_urls(scheme):
    assert own_servers.libpq_url(f"{scheme}://u:p@h:1/d") == "postgresql://u:p@h:1/d"


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://u:hunter2@h/d", "not PostgreSQL"),
        ("host=h password=hunter2", "not PostgreSQL"),
        ("postgresql://u:hunter2%@h/d", "percent-encode"),
        ("postgresql://u:x@hunter2@h/d", "percent-encode"),
        ("postgresql://u:hunter2/x@h/d", "percent-encode"),
        ("postgresql://u:12/hunter2@h/d", "percent-encode"),
    ],
)
def test_other_database_urls_are_refused_without_their_password(url, message):
    with pytest.raises(InputError, match=message) as caught:
        own_servers.libpq_url(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://u:hunter2@h:1/d", "postgresql://u@h:1/d"),
        ("postgresql://u:hun?t#er2@h/d", "postgresql://u@h/d"),
        ("postgresql://h:1/d?password=hunter2&sslmode=require", "postgresql://h:1/d?sslmode=require"),
        ("postgresql://u@/d?host=/run/pg", "postgresql://u@/d?host=/run/pg"),
    ],
)
def test_addresses_are_shown_without_passwords(url, shown):
    assert own_servers.without_password(url) == shown
