"""The random secrets behind keys, tokens, links and sign-ins."""

import hashlib
import secrets


def new_id() -> str:
    return secrets.token_hex(8)


def new_secret() -> str:
    """Only letters and digits, so that a link survives a chat program and a double click selects it."""
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    # A slow hash protects guessable passwords. These secrets are random, and are checked on every request.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
