"""Pointing Prefect at slowwave's server for the length of a call."""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from slowwave import services
from slowwave.errors import ServiceError
from slowwave.settings import load_settings

_environment_lock = threading.Lock()


@contextmanager
def orchestrated() -> Iterator[None]:
    """Import Prefect only inside this block. Within a flow of the caller's own, that flow's server is used."""
    if "prefect" in sys.modules:
        from prefect.context import FlowRunContext

        if FlowRunContext.get():
            yield
            return
    settings = load_settings()
    with services.prefect(settings) as environment:
        with _environment_lock, _exported(_impatience() | environment):
            from httpx import HTTPError
            from prefect.context import SettingsContext, get_settings_context, tags
            from prefect.settings import Settings

            from slowwave.deployments.automations import ensure_automations
            from slowwave.tasks.labels import TAG

            context = SettingsContext(profile=get_settings_context().profile, settings=Settings())
        try:
            with context, tags(TAG):
                if not settings.prefect_api_url:  # A user's own server gets automations only from `up` and `deploy`.
                    ensure_automations(deployed=False)
                yield
        except HTTPError as error:
            raise ServiceError(
                f"Prefect's server did not answer as it should: {error}. What was committed stands. "
                "Check the server, PREFECT_API_URL and its credentials, then run this again."
            ) from error


def _impatience() -> dict[str, str]:
    """Prefect tries each request for a minute, and a flow makes several more before it gives up on a dead server."""
    return {} if "PREFECT_CLIENT_MAX_RETRIES" in os.environ else {"PREFECT_CLIENT_MAX_RETRIES": "1"}


@contextmanager
def _exported(variables: Mapping[str, str]) -> Iterator[None]:
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(earlier)
