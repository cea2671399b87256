"""Giving each of a quiz's questions a lasting id, though a review knows it only by its wording."""

import hashlib
from itertools import count
from typing import Any

from sqlalchemy import Connection, insert, select, update

from app.courses.compiled import load_compiled
from app.courses.questions import Description, describe_questions, stored_questions
from app.formats.moodle_review import Answer
from app.intake.moodle.tables import moodle_connections, moodle_questions

_LONGEST_TEXT = 1000


def unmapped_questions(connection: Connection, course_pk: int) -> dict[str, int]:
    """The synced questions that wait for a mapping, each with its quiz."""
    mapped = load_compiled(connection, course_pk).questions
    query = select(*moodle_questions.c["name", "quiz"]).where(moodle_questions.c.course_pk == course_pk)
    return {name: quiz for name, quiz in connection.execute(query) if name not in mapped}


class QuizQuestions:
    """For one transaction, with the course locked. `label` begins the ids, as in `Week 2 (Moodle)/Q3`."""

    def __init__(self, connection: Connection, course_pk: int, *, site: str, quiz: int, label: str) -> None:
        self._connection = connection
        self._course_pk = course_pk
        self._site, self._quiz, self._label = site, quiz, label
        query = select(*moodle_questions.c["digest", "name"]).where(moodle_questions.c.course_pk == course_pk)
        self._names: dict[str, str] = dict(connection.execute(query).all())
        self._texts: dict[str, str | None] | None = None
        self._rows: list[dict[str, Any]] = []
        self._descriptions: dict[str, Description] = {}
        self.added = 0

    def name(self, answer: Answer, *, earlier: str | None) -> str:
        """`earlier` is the id that this very answer was stored under.

        A regrade can move an answer to an edited version of its question, but never to another question.
        So a new wording there is the same question, and keeps its mapping.
        """
        # Within one quiz only: "Answer question 3 on your sheet" is another question each week.
        digest = hashlib.sha256(f"{self._site}\n{self._quiz}\n{answer.key}".encode()).hexdigest()[:32]
        if digest not in self._names:
            stem, choices = answer.wording.stem, "; ".join(answer.wording.choices)
            # As Moodle's own reports write a question with choices.
            text = (f"{stem} {{{choices}}}" if choices else stem)[:_LONGEST_TEXT]
            name = self._names[digest] = earlier or self._new_name(answer.position, text)
            self._descriptions[name] = Description(text)
            self._rows.append({"digest": digest, "name": name})
        return earlier or self._names[digest]

    def save(self) -> None:
        if self._rows:
            shared = {"course_pk": self._course_pk, "quiz": self._quiz}
            self._connection.execute(insert(moodle_questions), [row | shared for row in self._rows])
            describe_questions(self._connection, self._course_pk, self._descriptions)
            own = moodle_connections.c.course_pk == self._course_pk
            self._connection.execute(update(moodle_connections).where(own).values(labelled_at=0))

    def _new_name(self, position: int, text: str) -> str:
        if self._texts is None:
            stored = stored_questions(self._connection, self._course_pk)
            self._texts = {name: q.text for name, q in stored.items() if name.startswith(f"{self._label}/")}
        self.added += 1
        used = set(self._names.values())
        # A copy of last year's course has this quiz's questions already, with their mappings.
        copied = [name for name, known in self._texts.items() if known == text and name not in used]
        first = f"{self._label}/Q{position}"
        if copied:
            return first if first in copied else copied[0]
        variants = (first if number == 1 else f"{first}-{number}" for number in count(1))
        return next(name for name in variants if name not in used and name not in self._texts)
