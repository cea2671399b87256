"""Any series of claims from every source, undos, merges and splits gives what a plain model gives.

The plain model is told which answer each claim is about. The service has to find that out.
"""

from collections import Counter
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.courses.compiled import load_compiled
from app.evidence.reading import read_trails
from app.formats.xapi import read_statement
from app.mastery.overlays import load_overlays
from tests.evidence.sources import Course, attempt_url, feed_question, moodle_statement
from tests.intake.xapi.statements import voiding

ADA, ALIAS, BO = IDS = "ada@example.org", "17@example.org", "bo@example.org"
FEED, OLDER, TRUE, SYNC, CORRECTION, VOID = range(6)
NAMES = {name: n for n in range(3) for name in (f"w/Q{n}", feed_question(n), f"sync/{n}")}

students, minutes, numbers = st.sampled_from(IDS), st.sampled_from([10, 20]), st.integers(0, 2)
scores = st.sampled_from([0.0, 0.5, 1.0])
marks = st.dictionaries(numbers, scores, min_size=1)


class Claim(NamedTuple):
    student: str
    minute: int
    number: int
    rank: int
    score: float | None
    upload: int | None = None


def at(minute):
    return f"2026-03-02T09:{minute}:07Z"


class Claims(RuleBasedStateMachine):
    def __init__(self, database):
        super().__init__()
        self.school = Course(database)
        self.school.map({name: "abc"[n] for name, n in NAMES.items()})
        self.claims, self.uploads, self.owner, self.posted, self.withdrawn = [], [], {}, set(), set()

    def claim_if_new(self, claim):
        """A feed or a sync that repeats itself makes no new claim."""
        own = [other for other in self.claims if other[:4] == claim[:4]]
        if claim.score != (own[-1].score if own else None):
            self.claims.append(claim)

    @rule(student=students, minute=minutes, number=numbers, score=scores)
    def post(self, student, minute, number, score):
        if (minute, number) not in self.posted:
            self.posted.add((minute, number))
            question, attempt = f"w/Q{number}", f"try-{minute}"
            self.school.post(
                {
                    "student": student,
                    "question": question,
                    "score": score,
                    "at": at(minute),
                    "attempt": attempt,
                }
            )
            self.claims.append(Claim(student, minute, number, TRUE, score))

    @rule(student=students, minute=minutes, given=marks)
    def feed(self, student, minute, given):
        given = {n: float(score == 1) for n, score in sorted(given.items())}
        self.school.feed(*(self.statement(student, minute, n, score == 1) for n, score in given.items()))
        for n, score in given.items():
            if (student, minute, n) not in self.withdrawn:
                self.claim_if_new(Claim(student, minute, n, FEED, score))

    def statement(self, student, minute, number, right):
        return moodle_statement(student, feed_question(number), right, at(minute), attempt_url(minute))

    @rule(student=students, minute=minutes, number=numbers)
    def withdraw_statement(self, student, minute, number):
        self.school.feed(voiding({"id": read_statement(self.statement(student, minute, number, True)).id}))
        self.withdrawn.add((student, minute, number))
        self.claims = [claim for claim in self.claims if claim[:4] != (student, minute, number, FEED)]

    @rule(student=students, minute=minutes, given=st.dictionaries(numbers, scores))
    def sync(self, student, minute, given):
        records = [
            {"id": f"{student}-{minute}-{n}", "question": f"sync/{n}", "score": score, "at": at(minute)}
            for n, score in sorted(given.items())
        ]
        self.school.sync(student, attempt_url(minute), *records)
        for n in range(3):
            self.claim_if_new(Claim(student, minute, n, SYNC, given.get(n)))

    @rule(
        rows=st.dictionaries(st.tuples(students, minutes), marks, min_size=1, max_size=3),
        seconds=st.sampled_from(["", ":07"]),
        age=st.sampled_from(["newer", "newer", "older"]),
    )
    def upload(self, rows, seconds, age):
        answers = [
            (s, minute, n, score) for (s, minute), given in rows.items() for n, score in sorted(given.items())
        ]
        lines = [f"{s},Q{n},{score},2026-03-02 09:{minute}{seconds}" for s, minute, n, score in answers]
        text = "\n".join(["student,question,score,time", *lines])
        before = self.expected()
        report = self.school.upload(text, quiz="w", overlap=f"same,{age}")
        if report["id"]:
            self.uploads.append(report)
            rank = TRUE if age == "newer" else OLDER
            self.claims += [Claim(s, minute, n, rank, score, report["id"]) for s, minute, n, score in answers]
        assert report["accepted"] == len(self.expected()) - len(before)
        assert report["accepted"] + report["duplicates"] + report["regraded"] == len(answers)

    @precondition(lambda self: self.uploads)
    @rule(data=st.data())
    def undo(self, data):
        report = self.uploads.pop(data.draw(st.integers(0, len(self.uploads) - 1)))
        self.school.undo(report)
        self.claims = [claim for claim in self.claims if claim.upload != report["id"]]

    @precondition(lambda self: self.expected())
    @rule(data=st.data(), score=st.sampled_from([0.25, 0.75, None]))
    def correct_or_void(self, data, score):
        listed = self.school.records()
        record = listed[data.draw(st.integers(0, len(listed) - 1))]
        if score is None:
            self.school.void(record)
        else:
            self.school.correct(record, score=score)
        self.claims.append(Claim(*self.answer_of(record), VOID if score is None else CORRECTION, score))

    @rule(alias=st.sampled_from([ALIAS, BO]))
    def merge_or_split(self, alias):
        if self.owner.pop(alias, None):
            self.school.split(ADA, alias)
        else:
            self.school.merge(ADA, alias)
            self.owner[alias] = ADA

    def answer_of(self, record):
        return record["student"], int(record["at"][14:16]), NAMES[record["question"]]

    def expected(self):
        best = {}
        for claim in sorted(self.claims, key=lambda claim: claim.rank):
            best[self.owner.get(claim.student, claim.student), claim.minute, claim.number] = claim.score
        return {answer: score for answer, score in best.items() if score is not None}

    @invariant()
    def what_counts_equals_the_plain_model(self):
        expected, school = self.expected(), self.school
        listed = [(*self.answer_of(record), record["score"]) for record in school.records(limit=5)]
        assert sorted((self.owner.get(s, s), *rest) for s, *rest in listed) == sorted(
            (*answer, score) for answer, score in expected.items()
        )
        students = school.students()
        with school.database.read() as connection:
            compiled, pks = load_compiled(connection, school.pk), [student.pk for student in students]
            trails = read_trails(connection, compiled, pks)
            overlays = load_overlays(school.database, connection, compiled, pks)
        model, counted = compiled.model, Counter((student, "abc"[n]) for student, _, n in expected)
        for student, trail, overlay in zip(students, trails, overlays, strict=True):
            served, rebuilt = (model.mastery([one]) for one in (overlay, model.overlay(trail.records)))
            assert abs(served.probabilities - rebuilt.probabilities).max() < 1e-9
            assert served.evidence[0].tolist() == [counted[student.id, item] for item in model.items]


def test_any_series_of_claims_equals_a_plain_model(shared_database):
    quick = settings(
        max_examples=5,
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        # Shrinking a failure takes five minutes.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Claims(shared_database), settings=quick)
