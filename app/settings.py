"""Settings, read from `MASTERYMAP_*` environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


def _default_database_url() -> str:
    return f"sqlite:///{user_data_path('masterymap', appauthor=False) / 'masterymap.db'}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MASTERYMAP_", env_ignore_empty=True)

    database_url: str = Field(default_factory=_default_database_url)
    admin_key: SecretStr | None = None
    # The address at which browsers and LMSs reach the service. `serve` sets it to the one that it listens on.
    public_url: str = Field(default="http://127.0.0.1:8000", pattern=r"^https?://[^/?#\s]+/?$")
    # Encrypts the LMS tokens and signing keys in the database. Without it, a file holds a random one.
    secret: SecretStr | None = Field(default=None, min_length=32)
    lms_timeout_seconds: float = Field(default=30, gt=0)
    # The folder of the optional sentence model, which improves suggestions.
    sentence_model: Path | None = None
    # A job whose server has not renewed its lease for this long is given to another.
    job_lease_seconds: float = Field(default=20, gt=0)
    # A request that stays half sent for this long is closed.
    request_timeout_seconds: float = Field(default=20, gt=0)

    def address(self, path: str) -> str:
        """The public address of one of our paths."""
        return self.public_url.rstrip("/") + path
