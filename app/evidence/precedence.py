"""Which of the claims on one answer counts, and what a new claim changes."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from app.evidence.claims import (
    CORRECTION,
    FEED,
    FILE,
    MARKS,
    OLDER_MARK,
    POST,
    RECORD_KINDS,
    SYNC,
    TEACHERS_KINDS,
    VOID,
    WITHDRAWAL,
    Claim,
    same_content,
)

# The mapped questions, and the items that each counts on.
QuestionMap = Mapping[str, Sequence[str]]

# A feed often knows only right or wrong and never hears of a regrade. A sync reads the LMS as it is now.
_SOURCE_RANK = {FEED: 0, POST: 1, FILE: 1, SYNC: 2}
_HELD, _MAPPED, _CORRECTED, _VOIDED = range(4)


class Outcome(Enum):
    """What became of a record that was sent."""

    ACCEPTED = "accepted"
    HELD = "held"
    DUPLICATE = "duplicate"  # The answer was known, and stays as it was.
    REGRADED = "regraded"
    RETIMED = "retimed"
    OVERRULED = "overruled"  # A new mark, but a teacher's or a better source's mark stands.
    WITHDRAWN = "withdrawn"
    CONFLICT = "conflict"  # Its id belongs to a record with other content.
    ERASED = "erased"  # Its student was erased, so it was not stored.


class Effect(NamedTuple):
    """What a claim does to an answer that has earlier claims."""

    claim: Claim
    outcome: Outcome
    standing: Claim | None  # what counted before it
    earlier: Sequence[Claim]  # the stored claims on the answer
    moves: bool  # whether the answer's time changes


def authority(claim: Claim, questions: QuestionMap) -> tuple[int, int]:
    """A better source waits for its question's mapping, so that its arrival takes no evidence away."""
    if claim.kind in TEACHERS_KINDS:
        return _VOIDED if claim.kind == VOID else _CORRECTED, 0
    question = claim.record.question
    counts = question is None or question in questions or claim.kind == WITHDRAWAL
    return _MAPPED if counts else _HELD, _SOURCE_RANK[claim.source]


def _precedence(claim: Claim, questions: QuestionMap) -> tuple[tuple[int, int], bool, int]:
    return authority(claim, questions), claim.kind != OLDER_MARK, claim.row


def counting_claim(claims: Sequence[Claim], questions: QuestionMap) -> Claim | None:
    """The claim that counts, with the answer's time, or None if the answer is void."""
    if len(claims) == 1:
        return claims[0] if claims[0].kind in RECORD_KINDS else None
    *_, second, (precedence, best) = sorted([(_precedence(claim, questions), claim) for claim in claims])
    if best.kind == WITHDRAWAL and any(c.record.id == best.record.id and c.row > best.row for c in claims):
        # The answer is back in the LMS, though its question is not mapped yet.
        return counting_claim([claim for claim in claims if claim is not best], questions)
    if best.kind not in RECORD_KINDS:
        return None
    if best.at_sent and precedence[0] > second[0][0]:  # No other claim has its authority.
        return best
    ranked = [(authority(claim, questions), claim) for claim in claims if claim.kind in RECORD_KINDS]
    if best.kind != CORRECTION:
        # A claim that only confirms an earlier one leaves the record, and its id, as they were.
        top = authority(best, questions)
        best = next(
            claim for rank, claim in ranked if rank == top and same_content(claim.record, best.record)
        )
    at = _time_of(ranked)
    return best if at == best.at else best._replace(record=best.record._replace(at=at))


def _time_of(ranked: Sequence[tuple[tuple[int, int], Claim]]) -> int:
    """The best claim that gives a time decides, but a rounded time does not replace an exact one."""
    timed = [(rank, claim) for rank, claim in ranked if claim.at_sent]
    if not timed:
        return ranked[0][1].at
    top, best = max(timed, key=lambda entry: (entry[0], entry[1].row))
    if best.span is None:
        return best.at
    start, end = best.period
    return next(claim.at for rank, claim in timed if rank == top and start <= claim.at < end)


def effects(claims: Sequence[Claim], first_new: int, questions: QuestionMap) -> Iterator[Effect]:
    """The effect of each claim from the row `first_new` on, except one that begins the answer."""
    known = max(1, sum(claim.row < first_new for claim in claims))
    if known == len(claims):
        return
    earlier = claims[:known]
    best = max(earlier, key=lambda claim: _precedence(claim, questions))
    standing, final = counting_claim(earlier, questions), counting_claim(claims, questions)
    moves = bool(standing and final and standing.at != final.at)
    overruled = {claim.record.score for claim in earlier if claim.kind in MARKS and claim.row < best.row}
    for claim in claims[known:]:
        wins = _precedence(claim, questions) > _precedence(best, questions)
        rank = authority(claim, questions)
        if claim.kind == WITHDRAWAL:
            outcome = Outcome.WITHDRAWN if wins else Outcome.DUPLICATE
        elif standing is None:
            outcome = (
                Outcome.DUPLICATE if not wins else Outcome.HELD if rank[0] == _HELD else Outcome.ACCEPTED
            )
        elif claim.record.score == standing.record.score:
            is_same_source = claim.source == standing.source
            outcome = Outcome.RETIMED if moves and is_same_source else Outcome.DUPLICATE
        elif wins:
            outcome = Outcome.REGRADED
        else:
            waits = rank[0] == _HELD and best.kind != CORRECTION
            is_news = claim.kind != OLDER_MARK and claim.record.score not in overruled and not waits
            outcome = Outcome.OVERRULED if is_news else Outcome.DUPLICATE
        yield Effect(claim, outcome, standing, earlier, moves)
        if wins:
            best, standing = claim, claim if claim.kind in MARKS else None
