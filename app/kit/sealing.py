"""Encrypts what the database must hold but a copy of it must not reveal: tokens and signing keys."""

import base64
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from platformdirs import user_data_path

from app.kit.db.database import Database
from app.settings import Settings


def seal(database: Database, text: str) -> str:
    return _cipher(database).encrypt(text.encode()).decode()


def unseal(database: Database, sealed: str) -> str | None:
    """None if it was sealed with another secret, as after a restore on another machine."""
    try:
        return _cipher(database).decrypt(sealed).decode()
    except InvalidToken:
        return None


def _cipher(database: Database) -> Fernet:
    configured = Settings().secret
    secret = configured.get_secret_value() if configured else _stored_secret(database)
    return Fernet(base64.urlsafe_b64encode(hmac.digest(secret.strip().encode(), b"sealing", "sha256")))


def _stored_secret(database: Database) -> str:
    folder = database.path.parent if database.path else user_data_path("masterymap", appauthor=False)
    path = folder / "masterymap.secret"
    if not path.exists():
        _create(path)
    return path.read_text()


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(32))
        draft.flush()
        os.fsync(draft.fileno())
        # A link appears whole and replaces nothing, so processes that race agree on one secret.
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
