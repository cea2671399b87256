"""What each classifier costs in process on student-por.csv, with all 32 attributes."""

import json
import time
import timeit
from functools import partial

from app.bayes import ALGORITHMS, dump_model, load_model
from app.grades.options import TableOptions
from app.grades.past import read_past_students
from app.grades.training import classifier_for
from tests.data import data_path, read_rows

FILE = "uci-student/student-por.csv"


def milliseconds(call, *, rounds):
    return 1e3 * min(timeit.repeat(call, timer=time.process_time, number=1, repeat=rounds))


def main():
    past = read_past_students(data_path(FILE).read_bytes(), TableOptions(include=["*"]))
    student = read_rows(FILE, delimiter=";")[5:6]
    print("| Algorithm | Fit, ms | One prediction with its explanation, ms | Stored, kB |\n|---|--:|--:|--:|")
    for algorithm in ALGORITHMS:
        classifier = classifier_for(algorithm, past)
        fit = milliseconds(partial(classifier.fit, past.table, past.labels), rounds=5)
        stored = json.dumps(dump_model(classifier))
        explain = milliseconds(partial(load_model(json.loads(stored)).explain, student), rounds=200)
        print(f"| `{algorithm}` | {fit:.0f} | {explain:.2f} | {len(stored) / 1e3:.0f} |")


if __name__ == "__main__":
    main()
