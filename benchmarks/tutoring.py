"""How good the tutoring advice is, on simulated students whose true states are known."""

import argparse
from functools import partial

import numpy as np

from app.learner.advice.graph import course_graph
from app.learner.advice.quality import Fault, judge_questions
from app.learner.advice.standing import Standing
from app.learner.advice.steps import suspects
from app.learner.course import Item
from app.learner.model import build_model
from app.learner.simulation import sample_answers, sample_states
from tests.data import curriculum, read_rows
from tests.tutoring import simulated as sim

CURRICULUM = "alcpl-precalculus"
LONGEST_TEST = 30


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def adaptive(options, rng):
    heading("Curriculum", "Questions", "20 random", "40 random", "20 adaptive", "Lead over 40", "Needed")
    for name in options.curricula:
        alike = sim.course_model(curriculum(name))
        for label, model in (("varied", sim.varied(alike, rng)), ("all alike", alike)):
            states = sample_states(model, students=options.students, rng=rng)
            twenty, forty = (
                np.array([sim.random_accuracy(model, own, questions=count, rng=rng) for own in states])
                for count in (20, 40)
            )
            curves = np.array(
                [sim.adaptive_accuracies(model, own, questions=LONGEST_TEST, rng=rng) for own in states]
            )
            lead, reached = curves[:, 19] - forty, np.flatnonzero(curves.mean(axis=0) >= forty.mean())
            row(
                f"{name} ({len(model.items)} items)",
                label,
                *(f"{figures.mean():.3f}" for figures in (twenty, forty, curves[:, 19])),
                f"{lead.mean():+.3f} ± {lead.std() / len(lead) ** 0.5:.3f}",
                reached[0] + 1 if len(reached) else f"over {LONGEST_TEST}",
            )


def reteach(options, rng):
    model = sim.course_model(curriculum(CURRICULUM))
    heading("Rest of the quiz", "Quiz", "Gap first", "In the first three", "Lowest mean score finds it")
    for label, truth in (("75% mastered", sim.taught(model)), ("50% mastered", model)):
        for items in (2, 5, 10):
            places, plain = np.transpose(
                [sim.planted_gap(model, truth, items=items, rng=rng) for _ in range(options.trials)]
            )
            shares = (f"{np.mean(hits):.0%}" for hits in (places == 1, places <= 3, plain))
            row(label, f"{items} items × {10 // items}", *shares)


def prerequisites(options, rng):
    """Students answer twice on an item and each of its prerequisites, and are found weak on the item."""
    model = sim.course_model(curriculum(CURRICULUM))
    graph = course_graph(model)
    forks = [item for item, before in enumerate(graph.before) if len(before) > 1]
    named, anyone, cases = [], [], 0
    for states in sample_states(model, students=20 * options.trials, rng=rng):
        item = rng.choice(forks)
        quiz = sim.quiz_on(model, [item, *graph.before[item]], each=2)
        figures = sim.figures_of(model, [sample_answers(model, states, quiz, rng=rng)]).of(0)
        if figures.standing[item] == Standing.WEAK:
            cases += 1
            anyone.append(np.mean(states[list(graph.before[item])] >= 2))
            named += [states[first] >= 2 for first in suspects(graph, figures, item)[:1]]
    heading("Failures", "A prerequisite is named", "It is truly not mastered", "One picked at random is")
    row(cases, f"{len(named) / cases:.0%}", f"{np.mean(named):.0%}", f"{np.mean(anyone):.0%}")


def miskeyed(options, rng):
    model = sim.course_model(curriculum(CURRICULUM))
    truth = sim.varied(model, rng)

    def simulated(students, *, items):
        quiz = sim.quiz_on(model, sim.related_items(model, items, rng), each=20 // items)
        return model, quiz, sim.quiz_scores(truth, quiz, students=students, rng=rng)

    heading(
        "Answers",
        "Students",
        "Called mis-keyed",
        "Flagged at all",
        "Sound: called mis-keyed",
        "Sound: flagged",
    )
    sources = {f"simulated, {n} items × {20 // n}": partial(simulated, items=n) for n in (5, 20)}
    sources |= {name: real_answers(name, rng) for name in ("fraction", "ecpe")}
    for name, draw in sources.items():
        for students in (30, 100, 300):
            planted, sound = [], []
            for _ in range(options.trials // 2):
                course, quiz, scores = draw(students)
                wrong = rng.choice(len(quiz), 2, replace=False)
                for column in wrong:
                    sim.miskey(scores, column, rng)
                flags = judge_questions(course, sim.as_answers(scores, quiz)).flag[quiz]
                planted.append(flags[wrong])
                sound.append(np.delete(flags, wrong))
            tests = (
                hits
                for flags in map(np.array, (planted, sound))
                for hits in (flags == Fault.MISKEYED, flags != Fault.NONE)
            )
            row(name, students, *(f"{hits.mean():.1%}" for hits in tests))


def real_answers(name, rng):
    skills = {line.pop("question"): line for line in read_rows(f"diagnosis/{name}/q.csv")}
    questions = {
        question: [skill for skill in line if line[skill] == "1"] for question, line in skills.items()
    }
    model = build_model([Item(skill) for skill in next(iter(skills.values()))], questions)
    lines = read_rows(f"diagnosis/{name}/responses.csv")
    scores = np.array([[line[question] for question in model.questions] for line in lines], float)
    return lambda students: (model, np.arange(len(questions)), rng.choice(scores, students, replace=False))


def main():
    parts = {part.__name__: part for part in (adaptive, reteach, prerequisites, miskeyed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--curricula", nargs="+", default=[CURRICULUM], help="for the adaptive part")
    parser.add_argument("--students", type=int, default=120, help="for the adaptive part")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options, np.random.default_rng(options.seed))


if __name__ == "__main__":
    main()
