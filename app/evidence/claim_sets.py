"""The claims that are known so far to be on one answer, while `identity` works that out."""

from app.evidence.claims import CORRECTION, FILE, MARKS, POST, Claim

# Comparing with no more than this many keeps thousands of claims at one moment from costing their square.
MOST_CANDIDATES = 50
_UNDATED = (-(2**62), 1 - 2**62)

# A source, the student's id there, and the import. Two ids from one sender are two answers.
Sender = tuple[int, str | None, int | None]


def _sender(claim: Claim) -> Sender:
    return claim.source, None if claim.source == POST else claim.record.student, claim.import_id


class ClaimSet:
    """`sent` has the sources' claims, and `lead` stands for them. `start` and `end` bound the time."""

    __slots__ = (
        "absorbed_by",
        "claims",
        "end",
        "is_comparable",
        "lead",
        "senders",
        "sent",
        "sources",
        "start",
        "test",
    )

    def __init__(self, claims: list[Claim]) -> None:
        self.claims = claims
        # Once an import is undone, only the teacher's copy of its claim tells which answer this is.
        self.sent = [claim for claim in claims if claim.kind in MARKS] or claims[:1]
        self.lead = lead = self.sent[-1]
        self.senders = frozenset(map(_sender, self.sent))
        self.sources = {claim.source for claim in self.sent}
        self.test = (lead.test or "") if lead.source == FILE else None
        is_timed = lead.at_sent or lead.kind == CORRECTION
        self.start, self.end = lead.period if is_timed else _UNDATED
        self.is_comparable = lead.record.score is not None and (is_timed or lead.source == FILE)
        self.absorbed_by: ClaimSet | None = None

    def absorb(self, other: "ClaimSet") -> None:
        self.claims.extend(other.claims)
        self.sent.extend(other.sent)
        self.senders |= other.senders
        self.sources |= other.sources
        self.test = other.test if self.test is None else self.test
        if self.start < other.end and other.start < self.end:
            self.start, self.end = max(self.start, other.start), min(self.end, other.end)
        elif other.lead.row > self.lead.row:
            self.lead, self.start, self.end = other.lead, other.start, other.end
        other.claims, other.absorbed_by = [], self

    def whole(self) -> "ClaimSet":
        """The set that holds these claims now."""
        return self.absorbed_by.whole() if self.absorbed_by else self
