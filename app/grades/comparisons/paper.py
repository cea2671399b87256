"""The two tables of Wang Di and Yu Liangjun's grade paper, with nothing learnt outside a fold."""

from dataclasses import replace

from app.bayes import Metrics, make_classifier, measure
from app.bayes.validation import Progress, part_of
from app.bayes.wrappers import GapsFilled
from app.grades.options import EVERY_SENSITIVE_COLUMN, TableOptions
from app.grades.past import read_past_students
from app.grades.training import held_out_bands, student_folds

ALGORITHMS = ("nb", "avfwnb", "aode", "hnb", "iwhnb")


def paper_tables(data: bytes, *, seed: int, progress: Progress) -> dict[str, dict[str, Metrics]]:
    """Each table by its title. As in the paper, the sensitive columns are used."""
    past = read_past_students(data, TableOptions.model_validate({"include": [EVERY_SENSITIVE_COLUMN]}))
    ageless = replace(past, table=past.table.select(name for name in past.table.names if name != "age"))
    folds = student_folds(past, folds=10, seed=seed)
    tables: dict[str, dict[str, Metrics]] = {}
    for students, steps in ((past, "Discretised"), (ageless, "Discretised, age removed, gaps filled")):
        rows: dict[str, Metrics] = {}
        for name in ALGORITHMS:
            classifier = make_classifier(name) if students is past else GapsFilled(make_classifier(name))
            step = part_of(progress, len(tables) * len(ALGORITHMS) + len(rows), 2 * len(ALGORITHMS))
            rows[name] = measure(past.bands, held_out_bands(classifier, students, folds=folds, progress=step))
        tables[f"{steps} ({len(students.table.names)} attributes)"] = rows
    return tables
