"""Every table, for whatever needs the whole schema: migrations, backup and restore."""

from importlib import import_module

from sqlalchemy import MetaData

from app.kit.db.database import metadata

_SUBJECTS = (
    "access", "jobs", "courses", "students", "evidence", "mastery", "grades", "intake.files",
    "intake.inbox",
)  # fmt: skip


def whole_schema() -> MetaData:
    for subject in _SUBJECTS:
        import_module(f"app.{subject}.tables")
    return metadata
