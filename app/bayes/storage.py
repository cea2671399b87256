"""Fitted models as plain JSON data. Loading runs no stored code, as unpickling would."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from app.bayes.estimator import Classifier
from app.bayes.registry import ESTIMATORS
from app.bayes.table import Column

FORMAT = 1


def dump_model(model: Classifier) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "estimator": type(model).__name__,
        "settings": _plain(model.get_params()),
        "classes": model.classes_.tolist(),
        "columns": [{"name": column.name, "levels": _plain(column.levels)} for column in model.columns_],
        "state": _plain(model.state_),
    }


def load_model(data: Mapping[str, Any]) -> Classifier:
    if data.get("format") != FORMAT:
        raise ValueError(f"This release reads models of format {FORMAT}, not {data.get('format')!r}.")
    if data["estimator"] not in ESTIMATORS:
        raise ValueError(f"There is no estimator called {data['estimator']!r}.")
    columns = tuple(
        Column(column["name"], None if column["levels"] is None else tuple(column["levels"]))
        for column in data["columns"]
    )
    model = ESTIMATORS[data["estimator"]](**_revive(data["settings"]))
    return model.restore(classes=np.array(data["classes"]), columns=columns, state=_revive(data["state"]))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        # Tables of counts are mostly zeros and small numbers, so they shrink about tenfold.
        packed = base64.b64encode(zlib.compress(value.tobytes(), 3)).decode()
        return {"$array": packed, "dtype": value.dtype.str, "shape": list(value.shape)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _revive(value: Any) -> Any:
    if isinstance(value, list):
        return [_revive(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    if isinstance(value.get("$array"), str):
        content = bytearray(zlib.decompress(base64.b64decode(value["$array"])))
        return np.frombuffer(content, dtype=value["dtype"]).reshape(value["shape"])
    return {key: _revive(item) for key, item in value.items()}
