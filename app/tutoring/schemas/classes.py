from datetime import datetime

from pydantic import BaseModel, Field

from app.tutoring.schemas.students import NamedItem, StandingCounts, Suggestion


class NamedStudent(BaseModel):
    student: str = Field(examples=["ada"])
    name: str = Field(description="The display name, or else the id.", examples=["Ada Okafor"])


class ClassReply(BaseModel):
    section: str | None
    class_size: int
    summary: str


class Distribution(NamedItem, StandingCounts):
    inferred: int = Field(description="How many of those not assessed have a figure inferred from others.")
    probabilities: dict[str, float] | None = Field(description="Mean E, F, A and N of those assessed.")
    mastered: float | None = Field(description="Mean E + F of those assessed.")
    summary: str


class Distributions(ClassReply):
    items: list[Distribution] = Field(description="In the course's order.")
    next: str | None


class ReteachItem(NamedItem, StandingCounts):
    mastered: float = Field(description="Mean E + F of those assessed.")
    students: list[NamedStudent] = Field(description="Those who are weak on it.")
    start_with: NamedItem | None = Field(description="A prerequisite on which most of them are weak too.")
    reason: str


class Reteach(ClassReply):
    since: datetime | None
    items: list[ReteachItem] = Field(description="The most pressing first.")
    item_count: int


class Group(NamedItem):
    students: list[NamedStudent]
    also: list[NamedItem] = Field(description="Other items on which all of them are weak.")
    reason: str


class Groups(ClassReply):
    groups: list[Group] = Field(description="The largest first. No student is in two.")
    ungrouped: list[NamedStudent] = Field(description="Those with a weak item who fit none of the groups.")


class StuckItem(NamedItem):
    mastered: float
    answers: int
    sittings: int
    recent_score: float = Field(description="The mean of the last five answers.")
    prerequisite: Suggestion | None = Field(description="The one likeliest to be behind it.")
    reason: str


class StudentInNeed(NamedStudent, StandingCounts):
    stuck: list[StuckItem] = Field(description="The most practised few of the items.")
    stuck_count: int
    reason: str


class NeedsHelp(ClassReply):
    students: list[StudentInNeed] = Field(description="The most pressing first.")
    student_count: int
