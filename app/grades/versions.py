"""The stored models, and which one each subject uses. The shipped model is version 0 of `default`."""

import secrets
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import orjson
from cachetools import LRUCache, cached
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.access import audit
from app.access.callers import Caller
from app.errors import Conflict, NotFound
from app.grades.model import GradeModel, from_json
from app.grades.options import DEFAULT_SUBJECT
from app.grades.prediction import predict_students
from app.grades.tables import grade_models, grade_subjects
from app.kit import times
from app.kit.db.database import upsert
from app.kit.db.migrate import SEED_DATA
from app.kit.paging import Page, read_page

SHIPPED = "shipped"
SHIPPED_FILE = SEED_DATA / "grade_model.json"

_ACTIVE = select(grade_subjects.c.active_model).where(grade_subjects.c.subject == bindparam("subject"))
_SUBJECT = select(grade_models.c.subject).where(grade_models.c.id == bindparam("id"))
_LISTED = select(
    *(column for column in grade_models.c if column.name != "model"), grade_subjects.c.active_model
).join(grade_subjects, grade_subjects.c.subject == grade_models.c.subject)
_SUMMARY = ("algorithm", "trained_on", "attributes", "metrics")

_loaded: LRUCache[str, "Chosen"] = LRUCache(maxsize=32)


class Chosen(NamedTuple):
    id: str
    subject: str
    version: int
    model: GradeModel

    def describe(self) -> dict[str, Any]:
        """What comes with every prediction."""
        named = {"model": self.id, "subject": self.subject, "version": self.version}
        return named | {"trained_on": self.model.trained_on}


@cache
def _shipped() -> dict[str, Any]:
    document: dict[str, Any] = orjson.loads(SHIPPED_FILE.read_bytes())
    return document


def active_id(connection: Connection, subject: str) -> str | None:
    stored: str | None = connection.scalar(_ACTIVE, {"subject": subject})
    return stored or (SHIPPED if subject == DEFAULT_SUBJECT else None)


def active_subjects(connection: Connection) -> list[str]:
    query = select(grade_subjects.c.subject).where(grade_subjects.c.active_model.is_not(None))
    return sorted({DEFAULT_SUBJECT, *connection.scalars(query)})


def _subject_of(connection: Connection, model_id: str) -> str:
    subject = DEFAULT_SUBJECT if model_id == SHIPPED else connection.scalar(_SUBJECT, {"id": model_id})
    if subject is None:
        raise NotFound(f"There is no grade model {model_id!r}.")
    return subject


def _resolve(connection: Connection, model_id: str | None, subject: str | None) -> str:
    if model_id is None:
        subject = subject or DEFAULT_SUBJECT
        if (model_id := active_id(connection, subject)) is None:
            raise NotFound(f"The subject {subject!r} has no active grade model. Train or activate one.")
    elif (owner := _subject_of(connection, model_id)) != (subject := subject or owner):
        raise NotFound(f"The grade model {model_id!r} is for the subject {owner!r}, not {subject!r}.")
    return model_id


@cached(_loaded, key=lambda _, model_id: model_id, lock=threading.Lock())
def _load(connection: Connection, model_id: str) -> Chosen:
    query = select(*grade_models.c["subject", "version", "model"]).where(grade_models.c.id == model_id)
    subject, version, stored = (
        (DEFAULT_SUBJECT, 0, _shipped()["model"]) if model_id == SHIPPED else connection.execute(query).one()
    )
    model = from_json(stored)
    # Load or compile the kernels now, so that a model in memory never blocks the event loop.
    predict_students(model, [{}])
    return Chosen(model_id, subject, version, model)


def choose_model(
    connection: Connection, *, model_id: str | None = None, subject: str | None = None
) -> Chosen:
    """The model named, or else the subject's active one."""
    return _load(connection, _resolve(connection, model_id, subject))


def choose_ready_model(connection: Connection, *, model_id: str | None, subject: str | None) -> Chosen | None:
    """As `choose_model`, but None if the model would first have to be loaded."""
    model_id = _resolve(connection, model_id, subject)
    return _load(connection, model_id) if model_id in _loaded else None


def add_model(
    connection: Connection, caller: Caller, *, subject: str, model: dict[str, Any], report: dict[str, Any]
) -> str:
    counted = upsert(connection, grade_subjects).values(subject=subject, last_version=1)
    counted = counted.on_conflict_do_update(
        index_elements=["subject"], set_={"last_version": grade_subjects.c.last_version + 1}
    )
    version = connection.execute(counted.returning(grade_subjects.c.last_version)).scalar_one()
    model_id = secrets.token_hex(8)
    row = {"id": model_id, "subject": subject, "version": version, "created_at": times.now()}
    connection.execute(insert(grade_models), row | {"report": report, "model": model})
    audit.record(connection, caller, "grades.train", detail=f"model {model_id}, version {version}")
    return model_id


def _lock_subject_of(connection: Connection, model_id: str) -> str:
    subject = _subject_of(connection, model_id)
    connection.execute(_ACTIVE.with_for_update(), {"subject": subject})
    # It may have been deleted while this waited.
    return _subject_of(connection, model_id)


def activate_model(connection: Connection, caller: Caller, model_id: str) -> dict[str, Any]:
    """Make a model its subject's active one. With an older model, this is a rollback."""
    chosen = update(grade_subjects).where(grade_subjects.c.subject == _lock_subject_of(connection, model_id))
    connection.execute(chosen.values(active_model=None if model_id == SHIPPED else model_id))
    audit.record(connection, caller, "grades.activate", detail=f"model {model_id}")
    return read_model(connection, model_id)


def delete_model(connection: Connection, caller: Caller, model_id: str) -> None:
    """The active model of a subject can go only as its last, or if the shipped one can take over."""
    subject = _lock_subject_of(connection, model_id)
    if model_id == SHIPPED:
        raise Conflict("The shipped model is part of the program, and cannot be deleted.")
    if active_id(connection, subject) == model_id:
        others = select(grade_models.c.id).where(
            grade_models.c.subject == subject, grade_models.c.id != model_id
        )
        if subject == DEFAULT_SUBJECT or connection.execute(others.limit(1)).first():
            raise Conflict("This model is active. Activate another of its subject first.")
        ours = update(grade_subjects).where(grade_subjects.c.subject == subject)
        connection.execute(ours.values(active_model=None))
    connection.execute(delete(grade_models).where(grade_models.c.id == model_id))
    audit.record(connection, caller, "grades.delete", detail=f"model {model_id}")


def _shipped_row(connection: Connection) -> dict[str, Any]:
    row = {"id": SHIPPED, "subject": DEFAULT_SUBJECT, "version": 0, "created_at": None}
    return row | {"active_model": active_id(connection, DEFAULT_SUBJECT), "report": _shipped()["report"]}


def _document(row: Mapping[Any, Any], *, whole: bool) -> dict[str, Any]:
    return {
        "model": row["id"],
        "subject": row["subject"],
        "version": row["version"],
        "active": row["active_model"] == row["id"],
        "created_at": row["created_at"] and times.to_datetime(row["created_at"]).isoformat()[:-6] + "Z",
        **(row["report"] if whole else {key: row["report"][key] for key in _SUMMARY}),
    }


def read_model(connection: Connection, model_id: str) -> dict[str, Any]:
    """A model's state, with the whole report of its training."""
    _subject_of(connection, model_id)
    row = connection.execute(_LISTED.where(grade_models.c.id == model_id)).mappings().first()
    return _document(row or _shipped_row(connection), whole=True)


def list_models(connection: Connection, *, subject: str | None = None, page: Page) -> dict[str, Any]:
    """Newest first, and so the shipped model last."""
    query = _LISTED if subject is None else _LISTED.where(grade_models.c.subject == subject)
    rows, cursor = read_page(connection, query, by=grade_models.c.position, page=page, newest_first=True)
    models = [_document(row._mapping, whole=False) for row in rows]
    if cursor is None and subject in (None, DEFAULT_SUBJECT):
        if len(rows) == page.limit:
            cursor = str(rows[-1].position)
        else:
            models.append(_document(_shipped_row(connection), whole=False))
    return {"models": models, "next": cursor}
