"""The operator's settings: SLOWWAVE_* variables first, then settings.toml in the home."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from slowwave.errors import InputError
from slowwave.home import Home, is_local_api_url
from slowwave.validation import explain_faults

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Not Prefect's 4200, which a server of the user's own would want.
DEFAULT_PORT = 4217


def _absolute(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's own raises on "~typo")


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # Its message quotes the address, which may be secret.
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


def _function_name(name: str) -> str:
    if not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise ValueError(f"{name!r} should name a function as 'package.module:function'")
    return name


FunctionNames = Annotated[
    list[Annotated[str, AfterValidator(_function_name)]], NoDecode, BeforeValidator(_split_at_commas)
]
Folder = Annotated[Path, AfterValidator(_absolute)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


def _default_home() -> Path:
    # PostgreSQL refuses to run as root, and no other user can enter root's own folder.
    return Path("/var/lib/slowwave") if os.geteuid() == 0 else user_data_path("slowwave")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SLOWWAVE_", env_ignore_empty=True, hide_input_in_errors=True)

    home: Folder = Field(default_factory=_default_home)
    database_url: str | None = Field(default=None, repr=False)
    port: int = Field(default=DEFAULT_PORT, ge=1, le=65535)
    prefect_api_url: WebAddress | None = Field(default=None, repr=False)
    embedding_model: str = DEFAULT_MODEL
    judge_weights: Folder | None = None
    model_folder: Folder = Field(default_factory=lambda earlier: earlier["home"] / "models")
    programs_folder: Folder = Field(default_factory=lambda earlier: earlier["home"] / "programs")
    idle_minutes: float = Field(default=15, gt=0, allow_inf_nan=False)
    concurrency: int = Field(default=2, ge=1)
    webhook_url: WebAddress | None = Field(default=None, repr=False)
    webhook_timeout_seconds: float = Field(default=10, gt=0, allow_inf_nan=False)
    hooks: FunctionNames = Field(default_factory=list)
    hook_timeout_seconds: float = Field(default=10, gt=0, allow_inf_nan=False)
    extensions: FunctionNames = Field(default_factory=list)
    """Functions that give workspaces further sources, another judge or another target."""
    text_in_prefect: bool = Field(default_factory=lambda earlier: earlier.get("prefect_api_url") is None)
    openclaw_state_dir: Folder = Path("~/.openclaw")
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
    """About how many tokens of new memories one request holds. The file's present text comes on top."""
    editor_max_tokens: int = Field(default=100_000, ge=100)
    """For one workspace and day, requests and answers together. What does not fit waits for the next night."""
    editor_max_drop_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the entries that the editor may take out of the file in a day."""

    @model_validator(mode="after")
    def _one_editor(self) -> Self:
        if self.editor_command and self.editor_model:
            raise ValueError("'editor_command' and 'editor_model' are both set, but a dream asks only one editor")
        return self

    @property
    def cache_folder(self) -> Path:
        """A folder that only its owner can enter, made on first use."""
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
        home = _home(init_settings().get("home"))
        return (
            init_settings,
            env_settings,
            InitSettingsSource(settings_cls, _other_programs_variables(home)),
            InitSettingsSource(settings_cls, _read_file(home.settings_file)),
        )


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # One fault also stops the defaults that are derived from other settings.
        faults = [
            sentence
            for fault, (_, sentence) in zip(error.errors(), explain_faults(error, Settings), strict=True)
            if fault["type"] != "default_factory_not_called"
        ]
        raise InputError(
            f"Bad setting: {'; '.join(faults)}. "
            f"Correct its SLOWWAVE_* or PREFECT_API_URL variable, or its line in {_home().settings_file}."
        ) from None


def _home(given: Path | str | None = None) -> Home:
    return Home(_absolute(Path(given or os.environ.get("SLOWWAVE_HOME") or _default_home())))


def _other_programs_variables(home: Home) -> dict[str, Any]:
    values = {}
    if (url := os.environ.get("PREFECT_API_URL")) and not is_local_api_url(home, url):
        values["prefect_api_url"] = url
    if folder := os.environ.get("OPENCLAW_STATE_DIR"):
        values["openclaw_state_dir"] = folder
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
