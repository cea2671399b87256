"""python -m benchmarks.calibration [later] [year] [next] [classes] [refit] [diagnosis] [peer]"""

import sys

from benchmarks.calibration import later_marks, next_answer, refitting, school_year
from tests.server import Server

PARTS = {
    "later": later_marks.run,
    "year": school_year.run,
    "next": next_answer.logs,
    "classes": next_answer.classes,
    "refit": refitting.run,
    "diagnosis": next_answer.diagnosis,
    "peer": next_answer.peer,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(PARTS)
    if not set(chosen) <= set(PARTS):
        sys.exit(__doc__)
    with Server() as server:
        for name in chosen:
            PARTS[name](server)
