"""Every table, for whatever needs the whole schema: migrations, backup and restore."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import MetaData

from app.kit.db.database import metadata

_APP = Path(__file__).parents[1]


def whole_schema() -> MetaData:
    for path in sorted(_APP.rglob("tables.py")):
        import_module(".".join(path.relative_to(_APP.parent).with_suffix("").parts))
    return metadata
