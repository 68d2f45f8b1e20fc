"""The steps with which `connect` installs the user service, and `disconnect` and `uninstall` remove it."""

from functools import partial

from slowwave.errors import ServiceError
from slowwave.home import Home
from slowwave.hosts.setup import Setup, Step
from slowwave.results import Notice
from slowwave.services import user_service
from slowwave.services.user_service import UserService


def add_service(setup: Setup, home: Home, host: str) -> None:
    """Add the step that installs the service, unless it is installed or the machine has no service manager."""
    if (service := user_service.available(home)) is None:
        setup.advice.append(f"No service manager runs here, so after a reboot the plugin in {host} starts slowwave.")
    elif not service.is_current():
        text = (
            f"Install the user service {service.file} (or give --no-service):\n"
            f"  It starts slowwave {service.when}.\n"
            f"  The variables that dreams need are kept in a private file in {home.path}."
        )
        setup.steps.append(Step(text, partial(_install, setup, service, host)))


def service_removal(home: Home) -> list[Step]:
    """Return the step that removes the service, or none if it is not installed."""
    service = user_service.installed(home)
    return [Step(f"Stop and remove the user service {service.file}", service.remove)] if service else []


def _install(setup: Setup, service: UserService, host: str) -> None:
    limit = service.start_before_login()
    try:
        service.install()
    except ServiceError as error:
        message = (
            f"The user service could not be installed ({error}). Until `slowwave connect {host}` succeeds in a login "
            f"session, only the plugin in {host} starts slowwave after a reboot."
        )
        setup.warnings.append(Notice(code="service_not_installed", message=message))
    else:
        setup.advice += [limit] if limit else []
