"""Which of one student's claims are about the same answer.

Claims are on one answer if they share a record id, or if different senders name the same question at
the same time. `attempts` adds the senders that name questions differently.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from operator import attrgetter

from app.evidence.attempts import pair_attempts
from app.evidence.claim_sets import MOST_CANDIDATES, ClaimSet, Sender
from app.evidence.claims import FEED, FILE, TEACHERS_KINDS, WITHDRAWAL, Claim
from app.evidence.precedence import QuestionMap
from app.kit import times


def group_by_answer(claims: Iterable[Claim], questions: QuestionMap) -> list[list[Claim]]:
    """The claims on each answer. Claims come, and stay, in the order of the log."""
    by_id = defaultdict(list)
    for claim in claims:
        by_id[claim.record.id].append(claim)
    by_key: dict[Hashable, ClaimSet] = {}
    for same_id in by_id.values():
        if standing := _without_withdrawn(same_id) if len(same_id) > 1 else same_id:
            found = ClaimSet(standing)
            known = by_key.setdefault(_exact_key(found.lead), found)
            if known is not found:
                known.absorb(found)

    by_target = defaultdict(list)
    for found in by_key.values():
        if found.is_comparable:
            by_target[found.lead.record.question, found.lead.record.item].append(found)
    for alike in by_target.values():
        if len(alike) > 1 and len({found.senders for found in alike}) > 1:
            _pair_by_time(alike, same_score=True)
            _pair_by_time(alike, same_score=False)
    pair_attempts([found for found in by_key.values() if found.claims], questions)
    return [sorted(found.claims, key=attrgetter("row")) for found in by_key.values() if found.claims]


def _without_withdrawn(claims: list[Claim]) -> list[Claim]:
    """A feed withdraws only its own statement, and for good. What a teacher made of it stays."""
    if any(claim.kind == WITHDRAWAL and claim.source == FEED for claim in claims):
        return [claim for claim in claims if claim.kind in TEACHERS_KINDS]
    return claims


def _exact_key(claim: Claim) -> Hashable:
    """What one source repeats exactly, even under another id of the student or of the statement."""
    record = claim.record
    if record.attempt and claim.source == FILE:
        return FILE, record.question, record.item, record.attempt
    if record.attempt and claim.source == FEED:
        return FEED, record.question, record.attempt, record.at
    return record.id


def _pair_by_time(alike: Sequence[ClaimSet], *, same_score: bool) -> None:
    """Sweep through time, and join each set to the first one still open that other senders made."""
    waiting: dict[frozenset[Sender], deque[ClaimSet]] = {}
    for found in sorted((found for found in alike if found.claims), key=attrgetter("start")):
        for senders, queue in list(waiting.items()):
            while queue and queue[0].end <= found.start:
                queue.popleft()
            if not queue:
                del waiting[senders]
        candidates = (
            other
            for senders, queue in waiting.items()
            if senders.isdisjoint(found.senders)
            for other in islice(queue, MOST_CANDIDATES)
            if other.end > found.start and _may_pair(other, found, same_score=same_score)
        )
        if partner := next(candidates, None):
            waiting[partner.senders].remove(partner)
            found.absorb(partner)
        waiting.setdefault(found.senders, deque()).append(found)


def _may_pair(one: ClaimSet, other: ClaimSet, *, same_score: bool) -> bool:
    both_files = one.test is not None and other.test is not None
    if both_files and one.test != other.test:
        return False
    if same_score:
        return one.lead.record.score == other.lead.record.score
    # A mark book's mark on an item need not be any of the answers that were posted on it that day.
    dated_only = max(one.end - one.start, other.end - other.start) >= times.DAY
    return both_files or not dated_only or one.lead.record.item is None
