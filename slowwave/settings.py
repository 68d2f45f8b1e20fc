"""The operator's settings: a variable `SLOWWAVE_NAME` first, then the key `name` in `settings.toml` in the home.

An empty variable counts as unset. Use the file for whatever scheduled dreams must see: the runner keeps the variables
that `slowwave up` had, while each of its runs reads the file afresh.
"""

import json
import os
import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from slowwave.errors import InputError
from slowwave.home import HOST, Home, absolute, current_home, default_home
from slowwave.hosts import registry
from slowwave.validation import explain_faults

BY_LANGUAGE = "auto"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# This avoids Prefect's default of 4200, which the user's own Prefect server may need.
DEFAULT_PORT = 4217


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # The error's message quotes the address, which may be secret.
        valid = False
    if not valid:
        raise ValueError("should be an http:// or https:// address")
    return url


def _bare_address(url: str) -> str:
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("should have no login, query or fragment; a key belongs in 'editor_key'")
    return url


def _header_value(key: SecretStr) -> SecretStr:
    value = key.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("should be one line of ASCII")
    return SecretStr(value)


def _split_at_commas(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _from_json(value: object) -> object:
    return json.loads(value) if isinstance(value, str) else value


def _function_name(name: str) -> str:
    if not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise ValueError(f"{name!r} should name a function as 'package.module:function'")
    return name


FunctionNames = Annotated[
    list[Annotated[str, AfterValidator(_function_name)]], NoDecode, BeforeValidator(_split_at_commas)
]
Folder = Annotated[Path, AfterValidator(absolute)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SLOWWAVE_", env_ignore_empty=True, hide_input_in_errors=True)

    home: Folder = Field(default_factory=default_home)
    """The folder for slowwave's state, which only the variable can set. By default the platform's data folder, or
    `/var/lib/slowwave` for root."""
    database_url: str | None = Field(default=None, repr=False)
    """The URL of your own PostgreSQL, as `postgresql://`, `postgres://` or `postgresql+psycopg://`."""
    port: int = Field(default=DEFAULT_PORT, ge=1, le=65535)
    """The local Prefect server's port. If it is taken, a free one is chosen and remembered, unless you set this:
    then it is an error. A change applies from the server's next start."""
    serve_host: str = HOST
    """The address on which `serve` listens. It speaks plain HTTP, so any but the default needs a TLS proxy."""
    serve_port: int = Field(default=4218, ge=1, le=65535)
    """The port of `serve`. If it is taken, `up` chooses a free one, unless you set this."""
    serve_requests_per_minute: int = Field(default=12_000, ge=1)
    """How many requests each token may make in a minute. A change applies from the server's next start."""
    default_policy: Annotated[dict[str, Any], NoDecode, BeforeValidator(_from_json)] = Field(default_factory=dict)
    """The default policy of workspaces without a folder. Give a table in the file, or JSON in the variable."""
    prefect_api_url: WebAddress | None = Field(default=None, repr=False)
    """The API URL of your own Prefect, also read from `PREFECT_API_URL`. Credentials and certificates come from your
    Prefect variables or profile."""
    embedding_model: str = BY_LANGUAGE
    """`auto` chooses between an English and a multilingual model (both Apache-2.0), by the language of the notes. Or
    name either of them, or any fastembed model, to use it alone. After a change, dreams embed everything again; until
    then a memory is matched by its text, as vectors of two models are never compared."""
    judge_weights: Folder | None = None
    """A file of weights for the judge, in place of the shipped one."""
    model_folder: Folder = Field(default_factory=lambda earlier: earlier["home"] / "models")
    """Where models are kept; by default `models` in the home."""
    programs_folder: Folder = Field(default_factory=lambda earlier: earlier["home"] / "programs")
    """Where PostgreSQL is installed; by default `programs` in the home. One user's homes can share it."""
    idle_minutes: float = Field(default=15, gt=0, allow_inf_nan=False)
    """How many minutes the servers that a command started keep running while unused."""
    sleep_minutes: float = Field(default=2, ge=0, allow_inf_nan=False)
    """After how many unused minutes the runner and the local Prefect server sleep, to free memory. 0 means never."""
    concurrency: int = Field(default=2, ge=1)
    """Runs that the runner carries out at a time, from its next start; and as many dreams for the HTTP server."""
    webhook_url: WebAddress | None = Field(default=None, repr=False)
    """The URL to which each run's outcome is posted."""
    webhook_timeout_seconds: float = Field(default=10, gt=0, allow_inf_nan=False)
    """How many seconds a post to the webhook may take."""
    hooks: FunctionNames = Field(default_factory=list)
    """Functions to call with each run's result, as `package.module:function`. A list in the file, and separated by
    commas in the variable."""
    hook_timeout_seconds: float = Field(default=10, gt=0, allow_inf_nan=False)
    """How many seconds each hook may take."""
    extensions: FunctionNames = Field(default_factory=list)
    """Functions that give workspaces further sources, another judge or another target."""
    text_in_prefect: bool | None = None
    """Whether memory text may appear in Prefect. By default it does only on slowwave's local server."""
    openclaw_state_dir: Folder = Path("~/.openclaw")
    """OpenClaw's state folder, also read from `OPENCLAW_STATE_DIR`. The default follows `OPENCLAW_HOME`, and
    a workspace keeps the one that `connect` found."""
    editor_command: str | None = Field(default=None, repr=False)
    """A shell command that reads the editor's request on stdin and prints the answer. It starts in an empty folder."""
    editor_model: str | None = None
    """The model that a dream asks as its editor, in place of a command. Needs the extra `editor`."""
    editor_url: Annotated[WebAddress, AfterValidator(_bare_address)] | None = Field(default=None, repr=False)
    """The model's OpenAI-compatible server, such as `http://localhost:11434/v1`. By default, OpenAI."""
    editor_key: Annotated[SecretStr, AfterValidator(_header_value)] | None = Field(default=None, repr=False)
    """That server's key, if it needs one. For OpenAI alone, `OPENAI_API_KEY` also serves."""
    editor_timeout_seconds: float = Field(default=300, gt=0, allow_inf_nan=False)
    """How long the editor may take over one request."""
    editor_page_tokens: int = Field(default=8000, ge=100)
    """About how many tokens of notes one request holds. The entries and the agent's other files come on top."""
    editor_max_tokens: int = Field(default=100_000, ge=100)
    """The most tokens that the editor may use for one workspace in a day, counting requests and answers. What does
    not fit waits for the next night."""
    editor_max_drop_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the entries that the editor may take out of the file in a day, beyond those that it adds."""

    @model_validator(mode="after")
    def _one_editor(self) -> Self:
        if self.editor_command and self.editor_model:
            raise ValueError("'editor_command' and 'editor_model' are both set, but a dream asks only one editor")
        return self

    @property
    def cache_folder(self) -> Path:
        """Return the private cache folder, creating it on first use."""
        return Home(self.home).private_folder("cache")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        home = current_home(init_settings().get("home"))
        return (
            init_settings,
            env_settings,
            InitSettingsSource(settings_cls, _other_programs_variables(home)),
            InitSettingsSource(settings_cls, _read_file(home.settings_file)),
        )


def load_settings() -> Settings:
    """Return the current settings. They are validated again only when a variable or the file has changed."""
    home = current_home()
    variables = {name: os.environ[name] for name in os.environ if name.upper().startswith(("SLOWWAVE_", "HOME"))}
    inputs = home.settings_file, variables, _other_programs_variables(home), _read_file(home.settings_file)
    return _checked(repr(inputs)).model_copy()


@lru_cache(maxsize=1)
def _checked(inputs: str) -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Leave out the follow-on faults of defaults that are derived from a faulty setting.
        faults = [
            sentence
            for fault, (_, sentence) in zip(error.errors(), explain_faults(error, Settings), strict=True)
            if fault["type"] != "default_factory_not_called"
        ]
        raise InputError(
            f"Bad setting: {'; '.join(faults)}. "
            f"Correct its SLOWWAVE_* or PREFECT_API_URL variable, or its line in {current_home().settings_file}."
        ) from None


def _other_programs_variables(home: Home) -> dict[str, Any]:
    values = {name: value for name, variable in registry.SETTING_VARIABLES.items() if (value := os.getenv(variable))}
    if (url := os.environ.get("PREFECT_API_URL")) and not home.is_local_api_url(url):
        values["prefect_api_url"] = url
    return values


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Set SLOWWAVE_HOME to a folder of your own.") from error
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    if "home" in values:
        raise InputError(f"{path} cannot move the home that holds it. Remove 'home' and set SLOWWAVE_HOME.")
    return values
