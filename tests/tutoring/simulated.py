"""Simulated students put through the tutoring advice, for its tests and its benchmark."""

import numpy as np

from app.learner.advice.classes import assessed_cells, rank_for_reteaching
from app.learner.advice.graph import course_graph, rings
from app.learner.advice.quality import FirstAnswers
from app.learner.advice.questions import choose_to_assess, last_asked
from app.learner.advice.standing import count_standings, judge, mastered
from app.learner.course import Item
from app.learner.model import build_model
from app.learner.records import blank_records
from app.learner.simulation import sample_answers, sample_states


def generated_course(size, rng, *, span=8, width=2):
    """Each item builds on up to `width` of the `span` items before it. A large span makes it wide."""
    return {
        f"i{item}": sorted({f"i{other}" for other in item - 1 - rng.integers(span, size=width) if other >= 0})
        for item in range(size)
    }


def question_bank(prerequisites):
    return {f"{item}/{n}": [item] for item in prerequisites for n in range(5)}


def course_model(prerequisites):
    items = [Item(item, tuple(before)) for item, before in prerequisites.items()]
    return build_model(items, question_bank(prerequisites))


def course_document(prerequisites):
    return {
        "items": [{"id": item, "prerequisites": before} for item, before in prerequisites.items()],
        "questions": [{"id": name, "items": items} for name, items in question_bank(prerequisites).items()],
    }


def varied(model, rng):
    """The same course with questions that differ in difficulty, as real ones do."""
    links = model.parameters.links.copy()
    links["ease"][: len(model.questions)] = rng.normal(0, 1, len(model.questions))
    return model.with_parameters(model.parameters._replace(links=links))


def taught(model):
    """As if calibrated on a class that has been taught the material."""
    course, items = model.parameters.course.copy(), model.parameters.items.copy()
    course["ability_spread"], course["cell_spread"], items["level"] = 0.3, 1.4, 1.4
    return model.with_parameters(model.parameters._replace(course=course, items=items))


def figures_of(model, trails):
    return judge(model.mastery([model.overlay(records) for records in trails]))


def accuracy(chances, states):
    """The share of items rightly called mastered or not. A toss-up earns a half."""
    return np.where(np.abs(chances - 0.5) < 1e-4, 0.5, (chances > 0.5) == (states < 2)).mean(axis=-1)


def random_accuracy(model, states, *, questions, rng, draws=10):
    quizzes = (rng.choice(len(model.questions), questions, replace=False) for _ in range(draws))
    overlays = [model.overlay(sample_answers(model, states, quiz, rng=rng)) for quiz in quizzes]
    return accuracy(mastered(model.mastery(overlays).probabilities), states).mean()


def adaptive_accuracies(model, states, *, questions, rng):
    """One student's accuracy after each question."""
    records, allowed, found = blank_records(0), np.ones(len(model.questions), bool), []
    figures = figures_of(model, [records]).of(0)
    for turn in range(questions):
        asked = last_asked(model, records)
        choice = choose_to_assess(
            model,
            model.overlay(records),
            figures,
            allowed=allowed,
            wanted=np.ones(len(model.items), bool),
            asked=asked,
            now=turn,
        )
        if choice.question is not None:
            records = np.append(
                records, sample_answers(model, states, [choice.question], rng=rng, start=turn)
            )
        figures = figures_of(model, [records]).of(0)
        found.append(accuracy(figures.mastered, states))
    return np.array(found)


def related_items(model, count, rng):
    """Items that lie together in the prerequisite graph, as those of one quiz do."""
    neighbours = course_graph(model).neighbours
    while True:
        start = int(rng.integers(len(model.items)))
        found = [start, *(item for ring in rings(neighbours, start) for item in rng.permutation(ring))]
        if len(found) >= count:
            return np.array(found[:count])


def quiz_on(model, items, *, each):
    return np.array([model.question_index[f"{model.items[item]}/{n}"] for item in items for n in range(each)])


def planted_gap(model, truth, *, items, rng, students=30):
    """After ten questions: the gap's place in the reteach list, and whether it had the lowest mean score."""
    chosen = related_items(model, items, rng)
    gap, states = rng.integers(items), sample_states(truth, students=students, rng=rng)
    missed = rng.random(students) < 0.8
    states[missed, chosen[gap]] = rng.integers(2, 4, missed.sum())
    quiz = quiz_on(model, chosen, each=10 // items)
    trails = [sample_answers(truth, row, quiz, rng=rng) for row in states]
    mastery = model.mastery([model.overlay(records) for records in trails])
    cells = np.concatenate([own for own, _ in assessed_cells(mastery)])
    counts = count_standings(judge(mastery).standing, axis=0)
    ranked = rank_for_reteaching(course_graph(model), cells, counts).tolist()
    means = np.mean([trail["score"] for trail in trails], axis=0).reshape(items, -1).mean(axis=1)
    return ranked.index(chosen[gap]) + 1, means.argmin() == gap


def miskey(scores, column, rng):
    """One of three distractors is marked right: those who were right fail, and a third of the rest pass."""
    scores[:, column] = (scores[:, column] == 0) & (rng.random(len(scores)) < 1 / 3)


def as_answers(scores, questions):
    """From a table of students by `questions`."""
    students, width = scores.shape
    return FirstAnswers(np.arange(students).repeat(width), np.tile(questions, students), scores.ravel())


def quiz_scores(truth, quiz, *, students, rng):
    states = sample_states(truth, students=students, rng=rng)
    return np.array([sample_answers(truth, row, quiz, rng=rng)["score"] for row in states])
