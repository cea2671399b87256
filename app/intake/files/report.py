"""What an import did, or would do."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from app.evidence.log import Outcome
from app.formats.results import Results
from app.intake.files.schemas import Counts, ImportReport, QuestionSummary, SkippedRow

_LISTED_QUESTIONS = 200


def count(outcomes: Counter[Outcome], results: Results) -> Counts:
    return Counts(
        accepted=outcomes[Outcome.ACCEPTED],
        held=outcomes[Outcome.HELD],
        duplicates=outcomes[Outcome.DUPLICATE] + outcomes[Outcome.RETIMED] + outcomes[Outcome.OUTDATED],
        regraded=outcomes[Outcome.REGRADED],
        retimed=outcomes[Outcome.RETIMED],
        skipped_count=results.skip_counts.total(),
    )


def describe(
    results: Results,
    outcomes: Counter[Outcome],
    *,
    import_id: int | None,
    dry_run: bool,
    mapped: Mapping[str, Sequence[str]],
    students: int,
    new_students: int,
) -> ImportReport:
    scores: defaultdict[tuple[str | None, str | None], list[float]] = defaultdict(list)
    for answer in results.answers:
        scores[answer.question, answer.item].append(answer.score)
    moments = [answer.at for answer in results.answers if answer.at]
    counts, warnings = count(outcomes, results), list(results.warnings)
    if outdated := outcomes[Outcome.OUTDATED]:
        warnings.append(
            f"{outdated:,} of the marks were regraded or corrected after they first came, and the later "
            "marks stand. To go back, undo the import that regraded them, or correct them again."
        )
    if counts.regraded and not moments:
        warnings.append(
            "The sheet has no dates, so marks that differ from an earlier import replace it. If this is "
            "another test, undo this import and give it a `date` or its own `quiz`."
        )
    return ImportReport(
        **counts.model_dump(),
        id=import_id,
        dry_run=dry_run,
        format=results.format,
        student_column=results.student_column,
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
        skipped_by_reason=dict(results.skip_counts),
        warnings=warnings,
    )
