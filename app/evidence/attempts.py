"""Matching one attempt at a quiz between sources that name its questions differently.

Moodle's file calls a question by its position and the feed by its id, and each leaves some questions
out. So the attempts are matched first, by their finishing time, and then their questions.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from app.evidence.claim_sets import MOST_CANDIDATES, ClaimSet
from app.evidence.claims import FILE, SYNC, Claim
from app.evidence.precedence import QuestionMap
from app.kit import times

_MINUTE = 60 * times.SECOND
_ROW = attrgetter("row")
_NUMBER = re.compile(r"(?:-|/Q)(\d{1,4})$")
# An LMS stamps the attempt and its event one after the other, so the two can differ by a moment.
CLOCK_SLACK = 2 * times.SECOND


class _Part(NamedTuple):
    """One answer of an attempt, as one source gives it."""

    position: int
    question: str
    items: frozenset[str]
    claim: Claim
    found: ClaimSet


class _Attempt(NamedTuple):
    start: int
    end: int
    id: str | None
    parts: list[_Part]


def pair_attempts(sets: Sequence[ClaimSet], questions: QuestionMap) -> None:
    """Join the sets that are one question of one attempt."""
    sources = {sender[0] for senders in {found.senders for found in sets} for sender in senders}
    if len(sources) < 2:
        return
    attempts = _attempts(sets, questions)
    for first, second in combinations(sorted(attempts, reverse=True), 2):
        for one, other in _match(attempts[first], attempts[second]):
            ones, others = one.parts, other.parts
            by_number = [_number] if (first, second) == (SYNC, FILE) and _numbered_alike(one, other) else []
            for key in (_question, *by_number, _items, _anything):
                ones, others = _lacking(ones, second), _lacking(others, first)
                if key is _anything:
                    ones, others = _fitting(ones, others), _fitting(others, ones)
                if not (ones and others):
                    break
                _pair_parts(ones, others, key)


def _attempts(sets: Sequence[ClaimSet], questions: QuestionMap) -> dict[int, list[_Attempt]]:
    """Each source's attempts, in the order of their finishing times."""
    parts = defaultdict(list)
    for found in sets:
        claims = sorted(found.sent, key=_ROW)
        for source, claim in {claim.source: claim for claim in claims}.items():
            question, attempt = claim.record.question, claim.record.attempt
            if question and claim.at_sent and (claim.span or 0) <= _MINUTE and (attempt or source == FILE):
                # A source sends an attempt's questions in their order, and a regrade later.
                first = claim if len(claims) == 1 else _first_like(claim, claims)
                part = _Part(first.row, question, frozenset(questions.get(question, ())), claim, found)
                parts[source, (claim.at // _MINUTE, claim.test or "") if source == FILE else attempt].append(
                    part
                )
    attempts = defaultdict(list)
    for (source, _), near in parts.items():
        for together in _told_apart(near):
            together.sort(key=lambda part: part.position)
            last = max((part.claim for part in together), key=lambda claim: claim.at)
            attempts[source].append(_Attempt(*last.period, last.record.attempt, together))
    return {source: sorted(own, key=lambda attempt: attempt.start) for source, own in attempts.items()}


def _first_like(claim: Claim, claims: list[Claim]) -> Claim:
    return next(c for c in claims if (c.source, c.import_id) == (claim.source, claim.import_id))


def _told_apart(parts: list[_Part]) -> Iterable[list[_Part]]:
    """Files spell one attempt's id in several ways, so a minute is one attempt unless a question repeats."""
    if len({part.question for part in parts}) == len(parts):
        return [parts]
    by_id = defaultdict(list)
    for part in parts:
        by_id[part.claim.record.attempt or part.claim.at].append(part)
    return by_id.values()


def _match(ones: list[_Attempt], others: list[_Attempt]) -> Iterator[tuple[_Attempt, _Attempt]]:
    """Pairs of attempts, the likeliest first, and else in the order of time. No attempt is in two."""
    places: defaultdict[Hashable, list[int]] = defaultdict(list)
    for place, other in enumerate(others):
        for key in {other.start // _MINUTE, (other.end - 1) // _MINUTE, other.id} - {None}:
            places[key].append(place)
    candidates = []
    for own, one in enumerate(ones):
        minutes = range((one.start - CLOCK_SLACK) // _MINUTE, (one.end + CLOCK_SLACK) // _MINUTE + 1)
        for place in {place for key in (*minutes, one.id) for place in places[key][:MOST_CANDIDATES]}:
            if likeness := _likeness(one, others[place]):
                candidates.append((likeness, -own, -place))
    used_ones, used_others = set(), set()
    for _, own, place in sorted(candidates, reverse=True):
        if own not in used_ones and place not in used_others:
            used_ones.add(own)
            used_others.add(place)
            yield ones[-own], others[-place]


def _likeness(one: _Attempt, other: _Attempt) -> tuple[float, ...] | None:
    """How well two attempts agree, or None if they cannot be the same."""
    same_id = one.id is not None and one.id == other.id
    gap = max(one.start - other.end, other.start - one.end)
    items, other_items = ({item for part in attempt.parts for item in part.items} for attempt in (one, other))
    all_mapped = all(part.items for attempt in (one, other) for part in attempt.parts)
    if not same_id and (gap >= CLOCK_SLACK or (all_mapped and items.isdisjoint(other_items))):
        return None
    shared = len({part.found.whole() for part in one.parts} & {part.found.whole() for part in other.parts})
    # `other` is from the source that tends to leave questions out, so `one` should cover it.
    covered = (Counter(map(_items, one.parts)) & Counter(map(_items, other.parts))).total()
    return same_id, shared, gap < 0, covered - len(other.parts), covered


def _lacking(parts: list[_Part], source: int) -> list[_Part]:
    return [part for part in parts if source not in part.found.whole().sources]


def _fitting(parts: list[_Part], others: list[_Part]) -> list[_Part]:
    """A question that shares no item with any of the others is one that the other source left out."""
    if not all(other.items for other in others):
        return parts
    items = {item for other in others for item in other.items}
    return [part for part in parts if not part.items or not items.isdisjoint(part.items)]


def _question(part: _Part) -> Hashable:
    return part.question


def _number(part: _Part) -> str | None:
    """The question's place in the quiz: the end of a sync's record id, or of a file's `week-1/Q3`."""
    record = part.claim.record
    match = _NUMBER.search((record.id if part.claim.source == SYNC else record.question) or "")
    return match[1] if match else None


def _numbered_alike(synced: _Attempt, filed: _Attempt) -> bool:
    """A file may show a teacher's own numbers, and those run past the quiz's last place."""
    last, last_filed = (max(int(_number(part) or 0) for part in own.parts) for own in (synced, filed))
    return last_filed <= last


def _items(part: _Part) -> Hashable:
    return part.items


def _anything(_: _Part) -> Hashable:
    return True


def _pair_parts(ones: list[_Part], others: list[_Part], key: Callable[[_Part], Hashable]) -> None:
    """Join, in order, the parts that have the same key. Where one side has more, the marks choose."""
    sides: defaultdict[Hashable, tuple[list[_Part], list[_Part]]] = defaultdict(lambda: ([], []))
    for side, parts in enumerate((ones, others)):
        for part in parts:
            if shared := key(part):
                sides[shared][side].append(part)
    for both in sides.values():
        if not all(both):
            continue
        few, many = sorted(both, key=len)
        place = 0
        for left, part in zip(range(len(few), 0, -1), few, strict=True):
            if spare := min(len(many) - place - left, MOST_CANDIDATES):
                place = next((n for n in range(place, place + spare + 1) if _agree(part, many[n])), place)
            if _may_be_one(part, many[place]):
                part.found.whole().absorb(many[place].found.whole())
            place += 1


def _agree(one: _Part, other: _Part) -> bool:
    """A feed sends a part mark as wrong, so only full marks are compared."""
    return (one.claim.record.score == 1) == (other.claim.record.score == 1)


def _may_be_one(one: _Part, other: _Part) -> bool:
    """Two names in one scheme, such as `week-1/Q1` and `week-1/Q2`, are two questions."""
    scheme, other_scheme = (part.question.rpartition("/")[0] for part in (one, other))
    return (
        one.question == other.question or scheme != other_scheme
    ) and one.found.whole().senders.isdisjoint(other.found.whole().senders)
