"""Servers that the user runs: checking their addresses, and showing them without passwords."""

import re
from urllib.parse import unquote

from slowwave.errors import InputError, ServiceError

_POSTGRES_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
_SHOWN_PARAMETERS = {"host", "hostaddr", "port", "user", "dbname", "sslmode", "service"}


def libpq_url(url: str) -> str:
    scheme, separator, rest = url.strip().partition("://")
    if not separator or scheme.lower() not in _POSTGRES_SCHEMES:
        raise InputError(
            "SLOWWAVE_DATABASE_URL is not PostgreSQL's kind of URL, and slowwave needs PostgreSQL with pgvector. "
            "Write it as postgresql://USER:PASSWORD@HOST/DATABASE, or unset it to use the local server."
        )
    url = f"postgresql://{rest}"
    if not _parses(url):
        raise InputError(
            "SLOWWAVE_DATABASE_URL is malformed. Write it as postgresql://USER:PASSWORD@HOST/DATABASE, "
            "and percent-encode any @, /, % or space in the password."
        )
    return url


def _parses(url: str) -> bool:
    """libpq's own messages would quote the password, or the part of it that was taken for a host."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = conninfo_to_dict(url)
    except (ProgrammingError, UnicodeError):
        return False
    return "@" not in str(parts.get("host", ""))[1:] and bool(
        re.fullmatch(r"[\d,]*", str(parts.get("port", "")))
    )


def database_answers(url: str) -> bool:
    import psycopg

    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True


def without_password(url: str) -> str:
    address, _, query = re.sub(r"(://[^:/@]*):[^/@]*(?:@[^/?@]*)*@", r"\1@", url, count=1).partition("?")
    shown = [pair for pair in query.split("&") if unquote(pair.partition("=")[0]) in _SHOWN_PARAMETERS]
    return f"{address}?{'&'.join(shown)}" if shown else address


def prefect_ui_url(api_url: str) -> str:
    url = without_password(api_url).rstrip("/")
    cloud = re.fullmatch(r"https://api\.prefect\.cloud/api/accounts/(.+)/workspaces/(.+)", url)
    return (
        cloud.expand(r"https://app.prefect.cloud/account/\1/workspace/\2")
        if cloud
        else url.removesuffix("/api")
    )


def prefect_fault(api_url: str) -> str | None:
    """Why the server cannot be reached. Credentials and certificates are left to Prefect's client."""
    import httpx

    try:
        # Nothing is trusted or sent but the address, and the profile may name a private authority.
        response = httpx.get(f"{without_password(api_url).rstrip('/')}/health", timeout=10, verify=False)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return str(error) or type(error).__name__
    if response.status_code == 404 or response.is_server_error:
        return f"it answered with status {response.status_code}"
    if response.is_success and "html" in response.headers.get("content-type", ""):
        return "it answered with a web page, not as an API"
    return None


def check_prefect(api_url: str) -> None:
    if fault := prefect_fault(api_url):
        raise ServiceError(
            f"Cannot reach the Prefect server at {without_password(api_url)}: {fault}. Start it, correct "
            "PREFECT_API_URL (it usually ends in /api), or unset it to use the local server."
        )
