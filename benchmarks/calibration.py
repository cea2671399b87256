"""How well the student model predicts, before and after calibration, all through a real server.

python -m benchmarks.calibration [logs] [diagnosis] [known] [classes] [wide] [peer]
"""

import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
import psutil

from app.learner.course import Item
from app.learner.fitting import accuracy
from app.learner.model import build_model
from app.learner.simulation import sample_answers, sample_states
from tests.data import ROOT, read_rows
from tests.learner.courses import curriculum_items, questions_on, true_model
from tests.server import Server, ok

PLOT = ROOT / "docs" / "benchmarks" / "calibration.svg"
BATCH = 10_000
LOGS = ("assist09", "statics")


class Course:
    """A new course on the server. `students` is always a list of each student's records."""

    def __init__(self, server, items, questions, students=()):
        self.server, self.path = server, f"/v1/courses/c{uuid.uuid4().hex}"
        document = {
            "items": [{"id": item.id, "prerequisites": item.prerequisites} for item in items],
            "questions": [{"id": name, "items": on} for name, on in questions.items()],
        }
        ok(server.admin.put(self.path, json=document))
        for batch in batches(students):
            ok(server.admin.post(f"{self.path}/evidence", json={"evidence": batch}))

    def calibrate(self):
        return self.server.result(self.server.admin.post(f"{self.path}/calibration"), timeout=900)

    def replay(self, students):
        """The scores, and what was expected of them."""
        replies = [
            self.server.admin.post(f"{self.path}/replay", json={"evidence": b}) for b in batches(students)
        ]
        expected = [value for reply in replies for value in ok(reply)["predictions"]]
        return np.array([record["score"] for own in students for record in own]), np.array(expected)

    def mastered(self, items):
        """(students, items), in the order of their ids."""
        students = ok(self.server.admin.get(f"{self.path}/mastery"))["students"]
        return np.array([[s["items"][item]["E"] + s["items"][item]["F"] for item in items] for s in students])

    def strengths(self):
        items = ok(self.server.admin.get(f"{self.path}/calibration/1"))["items"]
        return {name: figures["prerequisite_strength"] for name, figures in items.items()}


def batches(students):
    """Whole students to a batch, since a replay knows only what its own request holds."""
    batch = []
    for own in students:
        if len(batch) + len(own) > BATCH:
            yield batch
            batch = []
        batch += own
    if batch:
        yield batch


def records(student, answered):
    return [{"student": student, "question": question, "score": float(score)} for question, score in answered]


@cache
def answer_log(name):
    questions, splits = {}, []
    for row in read_rows(f"answer-logs/{name}/item_skills.csv"):
        questions.setdefault(row["item_id"], []).append(row["skill"])
    for split in ("train", "test"):
        answered = {}
        for row in read_rows(f"answer-logs/{name}/{split}.tsv", "\t"):
            answered.setdefault(row["user_id"], []).append((row["item_id"], row["correct"]))
        splits.append([records(student, own) for student, own in answered.items()])
    return [Item(skill) for skill in sorted({s for on in questions.values() for s in on})], questions, *splits


@contextmanager
def watching(server):
    """Gives a dict that ends with the time taken, and the CPU time and peak memory of the job's process."""
    cost, done, children = {"megabytes": 0}, threading.Event(), psutil.Process(server.process.pid).children
    before, spent = {child.pid: sum(child.cpu_times()[:2]) for child in children(recursive=True)}, {}

    def watch():
        while not done.wait(0.1):
            for child in children(recursive=True):
                with suppress(psutil.Error):
                    spent[child.pid] = sum(child.cpu_times()[:2]) - before.get(child.pid, 0)
                    cost["megabytes"] = max(cost["megabytes"], child.memory_info().rss / 1e6)

    watcher, start = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        yield cost
    finally:
        done.set()
        watcher.join()
    cost |= {"seconds": time.perf_counter() - start, "cpu": sum(spent.values())}


def spent(cost):
    return f"{cost['seconds']:.1f} s ({cost['cpu']:.1f} s CPU), {cost['megabytes']:.0f} MB"


def measures(scores, expected):
    loss = accuracy.log_losses(scores, expected).mean()
    return accuracy.auc(scores, expected), loss, accuracy.calibration_error(scores, expected)


def header(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def logs(server, curves):
    header("Set", "Model", "AUC", "Log loss", "Calibration error", "Job", "Replay, answers a second")
    for name in LOGS:
        items, questions, train, test = answer_log(name)
        course = Course(server, items, questions, train)
        curves[name, "defaults"] = course.replay(test)
        row(name, "defaults", *measures(*curves[name, "defaults"]), "", "")
        with watching(server) as cost:
            course.calibrate()
        start = time.perf_counter()
        curves[name, "calibrated"] = scores, expected = course.replay(test)
        rate = len(scores) / (time.perf_counter() - start)
        row(name, "calibrated", *measures(scores, expected), spent(cost), f"{rate:,.0f}")


def peer(server, curves):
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

    header("Set", "Model", "AUC", "Log loss", "Calibration error")
    for name in LOGS:
        _, questions, train, test = answer_log(name)
        coder, scores = (
            DictVectorizer(),
            [np.array([r["score"] for o in s for r in o]) for s in (train, test)],
        )
        fitted = LogisticRegression(max_iter=1000).fit(
            coder.fit_transform(features(train, questions)), scores[0]
        )
        expected = fitted.predict_proba(coder.transform(features(test, questions)))[:, 1]
        row(name, "Best-LR", *measures(scores[1], expected))


def classes(server, curves):
    header("Set", "Model", "AUC", "Log loss", "Calibration error", "Put to use", "Lower log loss")
    for name in LOGS:
        items, questions, train, test = answer_log(name)
        rng, found, used = np.random.default_rng(0), [], 0
        defaults = measures(*Course(server, items, questions).replay(test))
        for _ in range(20):
            course = Course(server, items, questions, [train[n] for n in rng.permutation(len(train))[:25]])
            used += course.calibrate()["active"]
            found.append(measures(*course.replay(test)))
        gained = sum(loss < defaults[1] for _, loss, _ in found)
        row(name, "defaults", *defaults, "", "")
        row(name, "mean of 20 classes of 25", *np.mean(found, axis=0), f"{used} of 20", f"{gained} of 20")


def diagnosis(server, curves):
    header("Set", "Model", "AUC", "Log loss", "Calibration error", "Strengths learned")
    chained = {"skill2": ("skill3",), "skill1": ("skill2",)}
    for name, prerequisites in [("fraction", {}), ("ecpe", {}), ("ecpe", chained)]:
        matrix = {entry.pop("question"): entry for entry in read_rows(f"diagnosis/{name}/q.csv")}
        questions = {
            question: [skill for skill, on in own.items() if on == "1"] for question, own in matrix.items()
        }
        items = [Item(skill, prerequisites.get(skill, ())) for skill in next(iter(matrix.values()))]
        responses = read_rows(f"diagnosis/{name}/responses.csv")
        students = [records(str(n), own.items()) for n, own in enumerate(responses)]
        course = Course(server, items, questions, [own for n, own in enumerate(students) if n % 5 != 4])
        label = f"{name} with prerequisites" if prerequisites else name
        row(label, "defaults", *measures(*course.replay(students[4::5])), "")
        course.calibrate()
        strengths = ", ".join(f"{item} {course.strengths()[item]:.1f}" for item in prerequisites)
        row(label, "calibrated", *measures(*course.replay(students[4::5])), strengths)


def gated_states(model, rng, *, students):
    """A world by other rules: an item can hardly be mastered until all of its prerequisites are."""
    mastered = np.zeros((students, len(model.items)), bool)
    for item in (node for node in model.structure.order if node < len(model.items)):
        ready = mastered[:, list(model.prerequisites[item])].all(axis=1)
        mastered[:, item] = rng.random(students) < np.where(ready, 0.8, 0.15)
    return (2 * ~mastered + rng.integers(0, 2, mastered.shape)).astype(np.int8)


def simulated(truth, states, answers, rng, *, learning=False):
    students = []
    for n, own in enumerate(states):
        asked = rng.permutation(len(truth.questions))[:answers]
        answered = sample_answers(truth, own, asked, rng=rng, learning=learning)
        names = [truth.questions[question] for question in answered["question"]]
        students.append(records(f"s{n:04}", zip(names, answered["score"], strict=True)))
    return students


def known(server, curves):
    header(
        "Simulated world",
        "Model",
        "True when 75-85% is stated",
        "Calibration error",
        "Log loss",
        "Right side",
    )
    items, rng = curriculum_items("metacademy-linear-algebra"), np.random.default_rng(0)
    questions, alone = questions_on(items, 6), [Item(item.id) for item in items]
    usual, varied = build_model(items, questions), true_model(items, questions, rng)
    worlds = [
        ("as the defaults", usual, sample_states(usual, students=1000, rng=rng), True),
        ("strong links, varied questions", varied, sample_states(varied, students=1000, rng=rng), True),
        ("gated, varied questions", varied, gated_states(varied, rng, students=1000), False),
    ]
    for world, truth, states, learning in worlds:
        students = simulated(truth, states, 50, rng, learning=learning)
        true = (states < 2).ravel().astype(float)
        for label, listed in [("independent items", alone), ("prerequisites", items)]:
            course = Course(server, listed, questions, students)
            for stage in ("defaults", "calibrated"):
                if stage == "calibrated":
                    course.calibrate()
                stated = course.mastered(truth.items).ravel()
                _, loss, error = measures(true, stated)
                eighty, sided = true[np.abs(stated - 0.8) <= 0.05].mean(), np.mean((stated > 0.5) == true)
                row(world, f"{label}, {stage}", f"{eighty:.1%}", error, loss, f"{sided:.1%}")
                if truth is varied and learning and listed is items:
                    curves["simulated", stage] = true, stated


def wide(server, curves):
    header(
        "Curriculum",
        "Items",
        "Exact",
        "Job",
        "Log loss before",
        "After",
        "Strength: real links",
        "Idle links",
    )
    for name in ("alcpl-precalculus", "junyi-hiercdf", "common-core", "metacademy"):
        items, rng = curriculum_items(name), np.random.default_rng(0)
        questions, real = questions_on(items, 2), rng.random(len(items)) < 0.5
        truth = true_model(items, questions, rng, strength=2.5 * real)
        states = sample_states(truth, students=300, rng=rng)
        students = simulated(truth, states, 200, rng)
        course = Course(server, items, questions, students)
        with watching(server) as cost:
            result = course.calibrate()
        learnt = np.array([*map(course.strengths().get, truth.items)], dtype=float)
        losses = (result[stage]["log_loss"] for stage in ("before", "after"))
        strengths = (f"{np.nanmedian(learnt[links]):.1f}" for links in (real, ~real))
        row(name, len(items), "yes" if truth.exact else "no", spent(cost), *losses, *strengths)


def draw(curves):
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for axes, name in zip(figure.subplots(1, 3), (*LOGS, "simulated"), strict=True):
        axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
        for stage, style in [("defaults", "s--"), ("calibrated", "o-")]:
            grouped = accuracy.bins(*curves[name, stage])
            axes.plot(grouped.expected, grouped.observed, style, label=stage, markersize=4)
        event = "mastered" if name == "simulated" else "answered right"
        axes.set(title=name, xlabel="Stated chance", ylabel=f"Share {event}", aspect="equal")
        axes.legend(frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "calibration"}):
        figure.savefig(PLOT, metadata={"Date": None})


def main():
    parts = {part.__name__: part for part in (logs, diagnosis, known, classes, wide, peer)}
    chosen, curves = sys.argv[1:] or ["logs", "diagnosis", "known"], {}
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    with Server() as server:
        for name in chosen:
            parts[name](server, curves)
    if {"logs", "known"} <= set(chosen):
        draw(curves)


if __name__ == "__main__":
    main()
