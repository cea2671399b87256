"""Settings, read from `MASTERYMAP_*` environment variables."""

from pathlib import Path
from typing import Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, model_validator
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
    # Signing in with a school's Google or Microsoft account. The first three go together.
    oidc_issuer: str | None = Field(
        default=None, pattern=r"^(https://|http://(127\.0\.0\.1|localhost)[:/])\S+$"
    )
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: str = "your school account"
    # The origins whose scripts may call the API, with commas or spaces between them.
    allowed_origins: str = Field(default="", pattern=r"^[\s,]*(https?://[^/?#*\s,]+/?([\s,]+|$))*$")
    lms_timeout_seconds: float = Field(default=30, gt=0)
    # The folder of the optional sentence model, which improves suggestions.
    sentence_model: Path | None = None
    # How long a course waits, after a change, before it calibrates itself.
    calibration_delay_seconds: float = Field(default=15, ge=0)
    # A job whose server has not renewed its lease for this long is given to another.
    job_lease_seconds: float = Field(default=20, gt=0)
    # A request that stays half sent for this long is closed.
    request_timeout_seconds: float = Field(default=20, gt=0)

    @model_validator(mode="after")
    def _check_provider(self) -> Self:
        given = [
            part is not None for part in (self.oidc_issuer, self.oidc_client_id, self.oidc_client_secret)
        ]
        if any(given) and not all(given):
            raise ValueError(
                "set MASTERYMAP_OIDC_ISSUER, _OIDC_CLIENT_ID and _OIDC_CLIENT_SECRET, or none of them"
            )
        return self

    @property
    def origins(self) -> list[str]:
        return [origin.rstrip("/").lower() for origin in self.allowed_origins.replace(",", " ").split()]

    def address(self, path: str) -> str:
        """The public address of one of our paths."""
        return self.public_url.rstrip("/") + path
