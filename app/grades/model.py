"""A trained grade model, and the JSON that stores it. It holds counts and weights, and no student's row."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from app.bayes import Classifier, Table, dump_model, load_model
from app.bayes.table import Floats
from app.errors import Conflict
from app.grades.attributes import Attribute
from app.grades.markbook import UNGRADED
from app.grades.scheme import Scheme

FORMAT = 1


@dataclass(frozen=True)
class GradeModel:
    algorithm: str
    source: str  # What it was trained on, in words.
    rows: int
    scheme: Scheme
    attributes: list[Attribute]
    file_columns: list[str]  # Every column of the training file, used or not.
    series: list[str] | None  # The student and time columns, if that was a long table.
    classifier: Classifier
    # The bands' log-loss under cross-validation, and on the training rows themselves.
    held_out_loss: float
    fitted_loss: float

    @cached_property
    def trained_on(self) -> dict[str, Any]:
        return {"data": self.source, "rows": self.rows, **self.scheme.describe()}

    def table(self, values: Floats) -> Table:
        return Table(tuple(attribute.column for attribute in self.attributes), values)

    def probabilities(self, table: Table) -> Floats:
        return self.all_classes(self.classifier.predict_proba(table))

    def all_classes(self, probabilities: Floats) -> Floats:
        """From the classes that training saw to all the scheme's, along the last axis."""
        if probabilities.shape[-1] == len(self.scheme.band_of_class):
            return probabilities
        widened = np.zeros((*probabilities.shape[:-1], len(self.scheme.band_of_class)))
        widened[..., self.classifier.classes_] = probabilities
        return allow_unseen(widened, rows=self.rows)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {"format": FORMAT, **fields} | {
            "scheme": asdict(self.scheme),
            "attributes": [asdict(attribute) for attribute in self.attributes],
            "classifier": dump_model(self.classifier),
        }


def from_json(document: dict[str, Any]) -> GradeModel:
    fields = dict(document)
    if (version := fields.pop("format")) != FORMAT:
        raise Conflict(f"This grade model has format {version}, from a newer release. Upgrade masterymap.")
    fields["scheme"] = Scheme(**fields["scheme"])
    fields["attributes"] = [Attribute(**attribute) for attribute in fields["attributes"]]
    if not fields["scheme"].lowest_is_best:
        # Release 0.1.0 stored "U" among a school's words for a missing mark.
        for attribute in fields["attributes"]:
            attribute.absences[:] = [word for word in attribute.absences if word not in UNGRADED]
    fields["classifier"] = load_model(fields["classifier"])
    return GradeModel(**fields)


def allow_unseen(probabilities: Floats, *, rows: int) -> Floats:
    """A band that no past student reached is unlikely, not impossible: it counts as half a student."""
    lifted = np.where(probabilities > 0, probabilities, 0.5 / rows)
    shares: Floats = lifted / lifted.sum(axis=-1, keepdims=True)
    return shares
