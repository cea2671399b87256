"""The default grade model beside its peers, and the speed of the grade routes.

python -m benchmarks.grades [accuracy] [missing] [speed] [other-schools] [large]
"""

import sys
import time
from collections import defaultdict
from statistics import median

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits

from app.bayes import measure, stratified_folds
from app.grades.training import classifier_for, held_out_bands
from tests.data import data_path, read_rows
from tests.grades.schools import OWN, as_file, past, simulated, uci
from tests.server import Server, ok

SUBJECTS = ("por", "mat")
FRESH_SEEDS = (2001, 2002, 2003)
PEERS = {
    "boosting": lambda: HistGradientBoostingClassifier(
        max_depth=2,
        learning_rate=0.06,
        max_iter=80,
        min_samples_leaf=20,
        l2_regularization=5,
        early_stopping=False,
    ),
    "random forest": lambda: RandomForestClassifier(
        100, min_samples_leaf=5, max_features=0.5, random_state=0
    ),
}


def print_table(header, rows):
    print(
        "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]),
        end="\n\n",
        flush=True,
    )


def given_folds(subject):
    rows = read_rows(f"weka-reference/folds_{subject}.csv")
    return [np.array([int(row[f"seed0_rep{repeat}"]) for row in rows]) for repeat in range(3)]


def held_out(name, found, folds):
    if name not in PEERS:
        return held_out_bands(classifier_for(name, found), found, folds=folds)
    answers, values = np.zeros((len(folds), len(found.scheme.bands))), found.table.values
    for fold in np.unique(folds):
        peer = PEERS[name]().fit(values[folds != fold], found.labels[folds != fold])
        answers[np.ix_(folds == fold, peer.classes_)] = peer.predict_proba(values[folds == fold])
    # A forest says "never" now and then, and one such miss would decide its mean.
    return answers * 0.998 + 0.002 / answers.shape[1]


def figures(name, found, repeats):
    metrics = [measure(found.labels, held_out(name, found, folds)) for folds in repeats]
    return f"{np.mean([m.accuracy for m in metrics]):.1%} / {np.mean([m.log_loss for m in metrics]):.3f}"


def accuracy():
    rows = defaultdict(list)
    for subject in SUBJECTS:
        default, everything = past(uci(subject)), past(uci(subject), include="*")
        fresh = [stratified_folds(default.labels, seed=seed) for seed in FRESH_SEEDS]
        for repeats in (given_folds(subject), fresh):
            for name in ("iwhnb-tuned", *PEERS, "iwhnb"):
                rows[name].append(figures(name, default, repeats))
            for name in ("iwhnb-tuned", "iwhnb"):
                rows[f"{name}, all 32 columns"].append(figures(name, everything, repeats))
    header = [f"{subject}, {kind} folds" for subject in SUBJECTS for kind in ("given", "fresh")]
    print_table(["Accuracy / log-loss", *header], [[name, *cells] for name, cells in rows.items()])


def calibration_error(labels, answers, bins=10):
    """The mean gap between the predicted band's probability and how often it is right."""
    sure, right = answers.max(axis=1), answers.argmax(axis=1) == labels
    return np.abs(np.bincount((sure * bins).astype(int), sure - right)).sum() / len(labels)


def missing():
    rows = defaultdict(list)
    for subject in SUBJECTS:
        found = past(uci(subject))
        names = np.array(found.table.names)
        hidden = {"nothing": [], "G1": ["G1"], "G2": ["G2"], "G1 and G2": ["G1", "G2"]}
        hidden["all but G1 and G2"] = names[:-2]
        answers, labels = defaultdict(list), []
        for folds in given_folds(subject):
            for fold in range(10):
                model = classifier_for("iwhnb-tuned", found)
                model.fit(found.table[folds != fold].without_unseen_levels(), found.labels[folds != fold])
                labels.extend(found.labels[folds == fold])
                for case, columns in hidden.items():
                    asked = found.table[folds == fold]
                    asked.values[:, np.isin(names, columns)] = np.nan
                    answers[case].extend(model.predict_proba(asked))
        for case, given in answers.items():
            truth, chances = np.array(labels), np.array(given)
            metrics = measure(truth, chances)
            rows[case] += [
                f"{metrics.accuracy:.1%} / {metrics.log_loss:.3f}",
                f"{calibration_error(truth, chances):.3f}",
            ]
    header = [f"{subject}{part}" for subject in SUBJECTS for part in ("", ", calibration error")]
    print_table(["Missing at prediction", *header], [[case, *cells] for case, cells in rows.items()])


def open_university(module, presentation):
    """One run of a module: its first two tutor-marked assignments, its last, and who took it."""
    run = {"code_module": module, "code_presentation": presentation}.items()
    tasks = [row for row in read_rows("series/oulad/assessments.csv") if run <= row.items()]
    tasks = sorted(
        (row for row in tasks if row["assessment_type"] == "TMA"), key=lambda row: float(row["date"])
    )
    scores = {
        (row["id_student"], row["id_assessment"]): row["score"]
        for row in read_rows("series/oulad/studentAssessment.csv")
    }
    students = [row for row in read_rows("series/oulad/studentInfo.csv") if run <= row.items()]
    table = {name: [row[name] for row in students] for name in students[0] if name != "final_result"}
    for name, task in (("first", tasks[0]), ("second", tasks[1]), ("last", tasks[-1])):
        table[name] = [scores.get((row["id_student"], task["id_assessment"]), "") for row in students]
    return past(table, target="last", earlier_grades="first, second", bands="A=85, B=70, C=55, D=40, E=0")


def other_schools():
    rows = []
    for module in ("AAA", "BBB", "CCC", "DDD", "EEE", "FFF", "GGG"):
        found = open_university(module, "2014J")
        folds = [stratified_folds(found.labels)]
        rows.append(
            [
                module,
                f"{len(found.labels):,}",
                *(figures(name, found, folds) for name in ("iwhnb-tuned", *PEERS)),
            ]
        )
    print_table(["OULAD module, 2014J", "Students", "iwhnb-tuned", *PEERS], rows)


def retrain(server, label, data, **fields):
    started = time.perf_counter()
    result = server.result(server.admin.post("/v1/grades/models", files={"file": data}, data=fields), 900)
    metrics = result["metrics"]
    return [
        label,
        f"{time.perf_counter() - started:.1f} s",
        f"{metrics['accuracy']:.1%} / {metrics['log_loss']:.3f}",
    ]


def request_times(server, requests, *, rounds):
    """Milliseconds: the median, and the best. Requests take turns, so that any load falls on all alike."""
    spent = defaultdict(list)
    for _ in range(rounds):
        for name, request in requests.items():
            started = time.perf_counter()
            reply = server.admin.send(request)
            spent[name].append(1000 * (time.perf_counter() - started))
            ok(reply)
    return {name: np.array([median(times), min(times)]) for name, times in spent.items()}


def speed():
    por = data_path("uci-student/student-por.csv").read_bytes()
    maths, (data, fields) = uci("mat"), rescaled()
    students = [dict(zip(maths, cells, strict=True)) for cells in zip(*maths.values(), strict=True)] * 3
    with Server() as server:

        def asking(students):
            return server.admin.build_request("POST", "/v1/grades/predictions", json={"students": students})

        requests = {
            "`GET /livez`": server.admin.build_request("GET", "/livez"),
            "One student, G1 and G2": asking([{"G1": 12, "G2": 13}]),
            "One student, every column": asking(students[:1]),
        }
        times = request_times(server, requests, rounds=1000)
        upload = server.admin.build_request(
            "POST",
            "/v1/grades/class-predictions",
            files={"file": as_file({n: c[:30] for n, c in maths.items()})},
        )
        upload.read()
        times |= request_times(
            server, {"Class file of 30": upload, "1,000 students": asking(students[:1000])}, rounds=15
        )
        empty = times["`GET /livez`"]
        print_table(
            ["Request, ms", "Median", "Best", "Median over `/livez`", "Best over `/livez`"],
            [[name, *(f"{t:.2f}" for t in (*pair, *(pair - empty)))] for name, pair in times.items()],
        )
        rows = [
            retrain(server, "default, as the server's first job", por),
            retrain(server, "default, rescaled to 0-100 with absences", data, **fields),
            retrain(server, "`iwhnb`", por, algorithm="iwhnb"),
            retrain(server, "`iwhnb`, all 32 columns", por, algorithm="iwhnb", include="*"),
        ]
        print_table(["Retraining on student-por.csv", "Upload to result", "Accuracy / log-loss"], rows)


def rescaled():
    """Marks out of 100 under other names, 2% of them absent, and no option but the target and its bands."""
    table, random = uci(), np.random.default_rng(0)
    for old, new in (("G1", "Autumn"), ("G2", "Spring"), ("G3", "Exam")):
        table[new] = ["ABS" if random.random() < 0.02 else 5 * mark for mark in table.pop(old)]
    return as_file(table), {"target": "Exam", "bands": "A=80, B=70, C=60, D=50, E=0"}


def large():
    with Server() as server:
        rows = [
            retrain(server, f"{count:,}", as_file(simulated(count)), **OWN)
            for count in (2_000, 20_000, 200_000)
        ]
    print_table(["Simulated students", "Upload to result", "Accuracy / log-loss"], rows)


PARTS = {
    "accuracy": accuracy,
    "missing": missing,
    "speed": speed,
    "other-schools": other_schools,
    "large": large,
}

if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("accuracy", "missing", "speed"):
            PARTS[part]()
