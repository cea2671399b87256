"""Settings, read from `MASTERYMAP_*` environment variables."""

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


def _default_database_url() -> str:
    return f"sqlite:///{user_data_path('masterymap', appauthor=False) / 'masterymap.db'}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MASTERYMAP_", env_ignore_empty=True)

    database_url: str = Field(default_factory=_default_database_url)
    admin_key: SecretStr | None = None
    # A job whose server has not renewed its lease for this long is given to another.
    job_lease_seconds: float = Field(default=20, gt=0)
