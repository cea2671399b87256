"""What an import did, or would do."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from app.evidence.log import Outcome
from app.formats.results import Results
from app.intake.files.comparing import Comparison
from app.intake.files.schemas import Counts, ImportReport, QuestionSummary, SkippedRow

_LISTED_QUESTIONS = 200


def _count(outcomes: Counter[Outcome], results: Results) -> Counts:
    return Counts(
        accepted=outcomes[Outcome.ACCEPTED],
        held=outcomes[Outcome.HELD],
        duplicates=outcomes[Outcome.DUPLICATE] + outcomes[Outcome.RETIMED] + outcomes[Outcome.OVERRULED],
        regraded=outcomes[Outcome.REGRADED],
        retimed=outcomes[Outcome.RETIMED],
        conflicts=outcomes[Outcome.OVERRULED],
        skipped_count=results.skip_counts.total(),
    )


def _warnings(found: Comparison) -> Iterator[str]:
    if conflicts := found.outcomes[Outcome.OVERRULED]:
        yield (
            f"A teacher's correction, or the LMS's own mark, stands against {conflicts:,} of the file's "
            "marks. To use the file's mark, correct the record."
        )
    if found.outdated:
        yield f"{found.outdated:,} of the marks have changed since this file, and the later marks stand."
    if found.waiting:
        yield (
            f"{found.waiting:,} of the answers count already, as another source sent them. The file's marks "
            "take their place once its questions are mapped."
        )


def describe(
    results: Results,
    found: Comparison,
    *,
    dry_run: bool,
    mapped: Mapping[str, Sequence[str]],
    students: int,
    new_students: int,
) -> ImportReport:
    scores: defaultdict[tuple[str | None, str | None], list[float]] = defaultdict(list)
    for answer in results.answers:
        scores[answer.question, answer.item].append(answer.score)
    moments = [answer.at for answer in results.answers if answer.at]
    return ImportReport(
        **_count(found.outcomes, results).model_dump(),
        id=None,
        dry_run=dry_run,
        format=results.format,
        student_column=results.student_column,
        columns=results.columns,
        students=students,
        new_students=new_students,
        first_at=min(moments, default=None),
        last_at=max(moments, default=None),
        question_count=len(scores),
        questions=[
            QuestionSummary(
                question=question,
                text=results.question_texts.get(question or "", "")[:300] or None,
                items=[item] if item else list(mapped.get(question or "", ())),
                answers=len(marks),
                mean_score=sum(marks) / len(marks),
            )
            for (question, item), marks in islice(scores.items(), _LISTED_QUESTIONS)
        ],
        skipped=[SkippedRow(**skip._asdict()) for skip in results.skipped],
        conflicting=sorted(found.conflicting, key=lambda mark: mark.row),
        skipped_by_reason=dict(results.skip_counts),
        warnings=[*results.warnings, *_warnings(found)],
    )
