"""What an admin may say about a comparison, beyond the options of the table."""

from typing import Literal

from pydantic import Field, field_validator

from app.bayes import ALGORITHMS
from app.errors import name_some
from app.grades.options import Names, TableOptions

PEERS = ("tree-entropy", "tree-gini", "backprop")
CONTENDERS = (*ALGORITHMS, *PEERS)


def known_contenders(names: list[str]) -> list[str]:
    """In lower case and each once, in the order given."""
    names = list(dict.fromkeys(name.strip().lower() for name in names))
    if unknown := [name for name in names if name not in CONTENDERS]:
        raise ValueError(f"there is no {name_some(unknown)}; choose from {', '.join(CONTENDERS)}")
    return names


class ComparisonOptions(TableOptions):
    algorithms: Names = Field(
        list(CONTENDERS),
        min_length=1,
        description=f"JSON: any of {', '.join(CONTENDERS)}. Default: all.",
        examples=['["iwhnb", "nb", "tree-entropy"]'],
    )
    validation: Literal["10-fold", "leave-one-out"] = Field(
        "10-fold", description="10-fold or leave-one-out."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Another seed draws other folds.")

    @field_validator("algorithms")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        return known_contenders(names)
