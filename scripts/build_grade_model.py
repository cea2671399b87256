"""Rebuilds the shipped grade model: python scripts/build_grade_model.py PATH/student-por.csv"""

import json
import sys
from pathlib import Path

from app.grades.options import TrainingOptions
from app.grades.review import review
from app.grades.training import read_for_training, train
from app.grades.versions import SHIPPED_FILE

SOURCE = (
    "Portuguese language classes at two secondary schools in Portugal: the UCI Student Performance data, "
    "by P. Cortez and A. Silva (2008), CC BY 4.0, doi:10.24432/C5TG7T"
)


def main(path: str) -> None:
    options = TrainingOptions()
    past = read_for_training(Path(path).read_bytes(), options)
    trained = train(past, algorithm=options.algorithm, source=SOURCE)
    report = trained.report | {"compared_with": review(trained, active=None).comparisons, "held_back": None}
    document = {"report": report, "model": trained.model.to_json()}
    SHIPPED_FILE.write_text(json.dumps(document, separators=(",", ":")) + "\n")
    print(f"Wrote {SHIPPED_FILE}: {report['metrics']}")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
