"""Logs as one JSON object a line, holding no key, student id or mark."""

import logging
import sys
import traceback
from pathlib import Path

import orjson

from app.kit import times


class JsonFormatter(logging.Formatter):
    """Gives an exception's type and place, and leaves out its message, which may quote a student's data."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": times.to_datetime(int(record.created * times.SECOND)),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = type(error).__name__
            entry["frames"] = [
                f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)[-40:]
            ]
        return orjson.dumps(entry).decode()


def configure_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in ("app", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
