"""How often the first suggested item is right, on OATutor's two question banks.

    python -m benchmarks.suggestions [--model FOLDER] [--part tuning]

A third of the problems, chosen by a hash of their ids, is for choosing settings. Reported figures are
scored on the other two thirds. A problem's steps stay together, and repeated texts are dropped.
"""

import argparse
import random
import time
import zlib
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from app.formats.courses.sentence_model import load_sentence_model
from app.formats.courses.suggestions import Wording, suggest
from tests.data import read_rows


class Question(NamedTuple):
    problem: str
    items: list[str]
    text: str


def read_banks():
    """For each course, its items' titles and its questions."""
    titles = {row["item"]: row["name"] for row in read_rows("question-banks/oatutor/items.csv")}
    courses = defaultdict(dict)
    for row in read_rows("question-banks/oatutor/questions.csv"):
        question = Question(row["question"][:-1], row["items"].split(";"), row["text"])
        courses[row["course"]].setdefault(question.text, question)
    return {
        course: ({item: titles[item] for q in found.values() for item in q.items}, list(found.values()))
        for course, found in courses.items()
    }


def split(questions, *, each, seed, part):
    """Up to `each` mapped questions for every item, and the questions of other problems to be scored."""
    mapped, counts = [], defaultdict(int)
    for question in random.Random(seed).sample(questions, len(questions)):
        if all(counts[item] < each for item in question.items):
            mapped.append(question)
            for item in question.items:
                counts[item] += 1
    seen = {question.problem for question in mapped}
    in_part = [q for q in questions if (zlib.crc32(q.problem.encode()) % 3 == 0) == (part == "tuning")]
    return mapped, [question for question in in_part if question.problem not in seen]


def score(titles, questions, *, each, seed, part, **options):
    """The shares of questions whose first suggestion is right, and with a right one among the three."""
    mapped, asked = split(questions, each=each, seed=seed, part=part)
    examples = [(Wording(question.text), question.items) for question in mapped]
    found = suggest([Wording(q.text) for q in asked], titles=titles, examples=examples, **options)
    hits = [[item in question.items for item in items] for question, items in zip(asked, found, strict=True)]
    return mean(any(hit[:1]) for hit in hits), mean(map(any, hits)), len(asked)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["scoring", "tuning"], default="scoring")
    parser.add_argument("--model", type=Path, help="A folder with the sentence model.")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--each", type=int, nargs="+", default=[0, 1, 2, 4], help="Mapped for each item.")
    options = parser.parse_args()
    embed = load_sentence_model(options.model).embed if options.model else None
    print("| Course | Mapped for each item | Scored | First is right | One of three is right | Seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    for course, (titles, questions) in read_banks().items():
        for each in options.each:
            started, seeds = time.perf_counter(), range(options.seeds if each else 1)
            runs = [
                score(titles, questions, each=each, seed=s, part=options.part, embed=embed) for s in seeds
            ]
            first, any_right, asked = map(mean, zip(*runs, strict=True))
            seconds = (time.perf_counter() - started) / len(runs)
            print(f"| {course} | {each} | {asked:.0f} | {first:.1%} | {any_right:.1%} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
