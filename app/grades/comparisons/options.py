"""What an admin may say about a comparison, beyond the options of the table."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from app.errors import name_some
from app.grades.options import ALGORITHMS, Names, TableOptions

PEERS = {
    "tree-entropy": "Decision tree, by entropy",
    "tree-gini": "Decision tree, by Gini impurity",
    "backprop": "Neural network",
}
CONTENDERS = ALGORITHMS | PEERS
SHARES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


def known_contenders(names: list[str]) -> list[str]:
    """In lower case and each once, in the order given."""
    names = list(dict.fromkeys(name.strip().lower() for name in names))
    if unknown := [name for name in names if name not in CONTENDERS]:
        raise ValueError(f"there is no {name_some(unknown)}; choose from {', '.join(CONTENDERS)}")
    return names


class ComparisonOptions(TableOptions):
    algorithms: Annotated[Names, AfterValidator(known_contenders)] = Field(
        list(CONTENDERS),
        min_length=1,
        description=f"Any of {', '.join(CONTENDERS)}. Default: all.",
        examples=['["iwhnb", "nb", "tree-entropy"]'],
    )
    validation: Literal["10-fold", "leave-one-out"] = Field(
        "10-fold", description="10-fold or leave-one-out."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Another seed draws other folds.")
