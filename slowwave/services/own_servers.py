"""Checks the addresses of servers that the user runs, and formats them without passwords."""

import re
import time
from urllib.parse import unquote

from slowwave.errors import InputError, ServiceError

_POSTGRES_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
_SHOWN_PARAMETERS = {"host", "hostaddr", "port", "user", "dbname", "sslmode", "service"}


def libpq_url(url: str) -> str:
    scheme, separator, rest = url.strip().partition("://")
    if not separator or scheme.lower() not in _POSTGRES_SCHEMES:
        raise InputError(
            "SLOWWAVE_DATABASE_URL is not PostgreSQL, and slowwave needs PostgreSQL with pgvector. "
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
    """Return whether a database URL is well formed. libpq's own error is discarded, as it may quote the password."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = conninfo_to_dict(url)
    except (ProgrammingError, UnicodeError):
        return False
    host, port, database = (str(parts.get(name, "")) for name in ("host", "port", "dbname"))
    # A leading @ names an abstract socket. Any other @ means that the password had an unescaped character.
    return "@" not in host[1:] + database and bool(re.fullmatch(r"[\d,]*", port))


def without_password(url: str) -> str:
    address, _, query = re.sub(r"(://[^:/@]*):[^/@]*(?:@[^/?@]*)*@", r"\1@", url, count=1).partition("?")
    shown = [pair for pair in query.split("&") if unquote(pair.partition("=")[0]) in _SHOWN_PARAMETERS]
    return f"{address}?{'&'.join(shown)}" if shown else address


def prefect_ui_url(api_url: str) -> str:
    url = without_password(api_url).rstrip("/")
    cloud = re.fullmatch(r"https://api\.prefect\.cloud/api/accounts/(.+)/workspaces/(.+)", url)
    return cloud.expand(r"https://app.prefect.cloud/account/\1/workspace/\2") if cloud else url.removesuffix("/api")


def prefect_fault(api_url: str) -> str | None:
    """Return why the Prefect server cannot be reached, or None if it can. Credentials are not checked."""
    # These load OpenSSL, which the small processes that only wait should not hold.
    from http.client import HTTPException
    from ssl import SSLCertVerificationError
    from urllib.error import HTTPError
    from urllib.request import urlopen

    health = re.sub(r"://[^/]*@", "://", without_password(api_url), count=1).rstrip("/") + "/health"
    try:
        with urlopen(health, timeout=10) as response:
            is_page = response.url == health and response.headers.get_content_type() == "text/html"
    except HTTPError as error:
        error.close()
        return f"it answered with status {error.code}" if error.code == 404 or error.code >= 500 else None
    except (OSError, HTTPException, UnicodeError) as error:
        cause = getattr(error, "reason", error)
        # A certificate error shows that the server is there, and the user's Prefect profile may trust its signer.
        return None if isinstance(cause, SSLCertVerificationError) else str(cause)
    return "it answered with a web page, not as an API" if is_page else None


def check_prefect(api_url: str, patience: float = 0) -> None:
    deadline = time.monotonic() + patience
    while (fault := prefect_fault(api_url)) and time.monotonic() < deadline:
        time.sleep(0.5)
    if fault:
        raise ServiceError(
            f"Cannot reach the Prefect server at {without_password(api_url)}: {fault}. Start it, correct "
            "PREFECT_API_URL (it usually ends in /api), or unset it to use the local server."
        )
