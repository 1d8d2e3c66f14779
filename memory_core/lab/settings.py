"""Settings that come from the environment or from Streamlit's secrets file."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from memory_core.errors import InputError, first_problem
from memory_core.text.language import _

OPENAI_URL = "https://api.openai.com/v1"
_variables_at_start = {name: value for name, value in os.environ.items() if value}
_overrides: dict[str, Any] = {}
"""The settings that `prefer_environment` has fixed for the life of the process, by their variables' names."""


class Environment(BaseSettings):
    """The settings. Each is read from the variable that its alias names."""

    model_config = SettingsConfigDict(extra="ignore", env_ignore_empty=True, case_sensitive=True)

    api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    base_url: str = Field(default=OPENAI_URL, validation_alias="OPENAI_BASE_URL")
    home: Path = Field(default=user_data_path("memory-lab", appauthor=False), validation_alias="MEMORY_LAB_HOME")
    postgres_url: SecretStr | None = Field(default=None, validation_alias="MEMORY_LAB_POSTGRES_URL")
    cosmos_endpoint: str = Field(default="", validation_alias="COSMOSDB_ENDPOINT")
    cosmos_key: SecretStr | None = Field(default=None, validation_alias="COSMOSDB_KEY")
    shared: bool = Field(default=False, validation_alias="MEMORY_LAB_SHARED")
    plugins: str = Field(default="", validation_alias="MEMORY_LAB_PLUGINS")
    local_model: str = Field(default="", validation_alias="MEMORY_LAB_LOCAL_MODEL")
    hub_url: str = Field(default="https://huggingface.co", validation_alias="HF_ENDPOINT")
    hub_timeout: float = Field(default=60, gt=0, validation_alias="HF_HUB_DOWNLOAD_TIMEOUT")
    hub_token: SecretStr | None = Field(default=None, validation_alias="HF_TOKEN")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Read the environment first, and Streamlit's secrets files for whatever it lacks."""
        secrets = [folder / ".streamlit" / "secrets.toml" for folder in (Path.home(), Path.cwd())]
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, secrets)


def prefer_environment() -> None:
    """Make the variables that the process started with win over secrets.toml.

    Streamlit copies secrets.toml over os.environ as its server starts, and again whenever the file changes.
    """
    os.environ.update(_variables_at_start)
    names = (str(field.validation_alias) for field in Environment.model_fields.values())
    _overrides.update({name: _variables_at_start[name] for name in names if name in _variables_at_start})


def environment() -> Environment:
    """Read the settings, or raise InputError with the first thing that is wrong with them."""
    try:
        settings = Environment(**_overrides)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    except (ValueError, OSError) as error:
        raise InputError(_(".streamlit/secrets.toml cannot be read: {reason}", reason=error)) from None
    return settings.model_copy(update={"home": settings.home.expanduser()})
