"""How well each next answer of unseen students is predicted."""

import time

import numpy as np

from app.learner.fitting import accuracy
from benchmarks.calibration.courses import Course, document, header, row, untimed_log
from tests.data import read_rows

LOGS = ("assist09", "statics")
MEASURES = ("AUC", "Log loss", "Calibration error")
CLASSES = 10


def measures(scores, expected):
    loss = accuracy.log_losses(scores, expected).mean()
    return accuracy.auc(scores, expected), loss, accuracy.calibration_error(scores, expected)


def logs(server):
    header("Log", "Model", *MEASURES, "Refit", "Replay, answers a second")
    for name in LOGS:
        questions, train, test = untimed_log(name)
        course = Course(server, document(questions), train)
        row(name, "Defaults", *measures(*course.replay(test)), "", "")
        start = time.perf_counter()
        course.calibrate()
        fitted = time.perf_counter()
        scores, expected = course.replay(test)
        rate = len(scores) / (time.perf_counter() - fitted)
        row(name, "Calibrated", *measures(scores, expected), f"{fitted - start:.1f} s", f"{rate:,.0f}")


def classes(server):
    header("Log", "Model", *MEASURES)
    for name in LOGS:
        (questions, train, test), rng, found = untimed_log(name), np.random.default_rng(0), []
        for _ in range(CLASSES):
            course = Course(server, document(questions), [train[n] for n in rng.permutation(len(train))[:25]])
            course.calibrate()
            found.append(measures(*course.replay(test)))
        row(name, f"Calibrated on a class of 25, mean of {CLASSES}", *np.mean(found, axis=0))


def diagnosis(server):
    header("Set", "Students", *MEASURES, "Strengths learned")
    chained = {"skill2": ["skill3"], "skill1": ["skill2"]}
    for name, prerequisites, size in [
        ("fraction", {}, None),
        ("ecpe", chained, 800),
        ("ecpe", chained, None),
    ]:
        matrix = {entry.pop("question"): entry for entry in read_rows(f"diagnosis/{name}/q.csv")}
        questions = {
            question: [skill for skill, on in own.items() if on == "1"] for question, own in matrix.items()
        }
        students = [
            [
                {"student": str(n), "question": question, "score": float(score)}
                for question, score in own.items()
            ]
            for n, own in enumerate(read_rows(f"diagnosis/{name}/responses.csv"))
        ]
        taught = [own for n, own in enumerate(students) if n % 5 != 4][:size]
        course = Course(server, document(questions, prerequisites), taught)
        items = course.get(f"calibration/{course.calibrate()['version']}")["items"]
        strengths = ", ".join(f"{items[item]['prerequisite_strength']:.2f}" for item in prerequisites)
        row(name, len(taught), *measures(*course.replay(students[4::5])), strengths)


def peer(_):
    """Best-LR (Gervet et al. 2020): logistic regression on the question, its skills, and counts so far."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    def features(students, questions):
        for own in students:
            counts = {}
            for record in own:
                skills = ["all", *questions[record["question"]]]
                yield {f"q{record['question']}": 1} | {
                    f"{skill}/{kind}": value
                    for skill in skills
                    for kind, value in enumerate([1, *np.log1p(counts.get(skill, [0, 0]))])
                }
                for skill in skills:
                    counts.setdefault(skill, [0, 0])[int(record["score"])] += 1

    header("Log", "Model", *MEASURES)
    for name in LOGS:
        questions, train, test = untimed_log(name)
        coder, scores = (
            DictVectorizer(),
            [np.array([r["score"] for o in s for r in o]) for s in (train, test)],
        )
        fitted = LogisticRegression(max_iter=1000).fit(
            coder.fit_transform(features(train, questions)), scores[0]
        )
        expected = fitted.predict_proba(coder.transform(features(test, questions)))[:, 1]
        row(name, "Best-LR", *measures(scores[1], expected))
