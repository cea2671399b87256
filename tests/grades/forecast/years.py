"""Years as the forecast takes them, from the simulation and from the Open University's data."""

from collections import defaultdict

import numpy as np

from app.grades.forecast.answers import ANSWER, Year
from app.grades.forecast.learning import PastYear
from app.grades.scheme import Scheme
from app.kit.times import DAY
from tests.data import read_rows

BANDS = {"A": 85, "B": 70, "C": 55, "D": 40, "Fail": 0}
SCHEME = Scheme("Exam", list(BANDS), [float(mark) for mark in BANDS.values()], [0.0, 100.0], 40.0)


def past_year(*, student, question, chapter, attempt, at, score, marks, questions, chapters):
    answers = np.empty(len(student), ANSWER)
    for name, values in zip(ANSWER.names, (student, question, chapter, attempt, at, score, 1), strict=True):
        answers[name] = values
    answers = answers[np.lexsort((answers["at"], answers["student"]))]
    return PastYear(Year(answers, len(marks), questions, chapters), np.asarray(marks, dtype=float))


def simulated(school, *, until=None):
    rows = school.answers if until is None else school.answers[school.answers["at"] <= until]
    chapters, chapter_of = np.unique([item["chapter"] for item in school.items], return_inverse=True)
    return past_year(
        **{name: rows[name] for name in ("student", "question", "at", "score")},
        chapter=chapter_of[school.question_item[rows["question"]]],
        attempt=rows["week"] + 1,
        marks=school.final_marks,
        questions=school.questions,
        chapters=chapters.tolist(),
    )


class OpenUniversity:
    """Each assessment is one question and one chapter."""

    def __init__(self):
        self.assessments = {row["id_assessment"]: row for row in read_rows("series/oulad/assessments.csv")}
        self.days = {
            self._run(row): int(row["module_presentation_length"])
            for row in read_rows("series/oulad/courses.csv")
        }
        self.results = defaultdict(list)
        for row in read_rows("series/oulad/studentAssessment.csv"):
            if row["score"]:
                self.results[self._run(self.assessments[row["id_assessment"]])].append(row)

    @staticmethod
    def _run(row):
        return row["code_module"], row["code_presentation"]

    def year(self, module, presentation, *, share=1.0):
        """The coursework handed in during `share` of the presentation, and the exam marks."""
        exam, work = {}, []
        for row in self.results[module, presentation]:
            if self.assessments[row["id_assessment"]]["assessment_type"] == "Exam":
                exam[row["id_student"]] = float(row["score"])
            elif int(row["date_submitted"]) <= share * self.days[module, presentation]:
                work.append(row)
        students, student = np.unique([row["id_student"] for row in work], return_inverse=True)
        questions, question = np.unique([row["id_assessment"] for row in work], return_inverse=True)
        return past_year(
            student=student,
            question=question,
            chapter=question,
            attempt=question + 1,
            at=[int(row["date_submitted"]) * DAY for row in work],
            score=[float(row["score"]) / 100 for row in work],
            marks=[exam.get(name, np.nan) for name in students],
            questions=questions.tolist(),
            chapters=questions.tolist(),
        )
