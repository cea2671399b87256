import datetime as dt
from typing import Literal

from pydantic import BaseModel, Field

from app.kit.fields import Body, Id
from app.tutoring.schemas.students import NamedItem, StandingCounts, StandingName, Suggestion


class NamedStudent(BaseModel):
    student: str = Field(examples=["ada"])
    name: str = Field(description="The display name, or else the id.", examples=["Ada Okafor"])
    namesake: str | None = Field(
        description="If a classmate has the same name, the part of the id that differs."
    )


class ClassReply(BaseModel):
    section: str | None
    since: dt.datetime | None
    at: dt.datetime | None
    class_size: int
    summary: str


class Distribution(NamedItem, StandingCounts):
    inferred: int = Field(description="How many of those not assessed have a figure inferred from others.")
    stale: int = Field(description="How many of those assessed have only old records.")
    probabilities: dict[str, float] | None = Field(description="Mean E, F, A and N of those assessed.")
    mastered: float | None = Field(description="Mean E + F of those assessed.")
    expected: float | None = Field(description="Their mean expected score.")
    summary: str


class Distributions(ClassReply):
    items: list[Distribution] = Field(description="In the course's order.")
    next: str | None


class StudentOnItem(NamedStudent):
    standing: StandingName
    mastered: float | None = Field(description="Null with no evidence on the item or near it.")


class ReteachItem(NamedItem, StandingCounts):
    lacking: float = Field(description="How many have probably not mastered it: the sum of 1 - (E + F).")
    need: float = Field(description="`lacking` / (assessed + 3), by which the list is ordered.")
    mastered: float = Field(description="Mean E + F of those assessed.")
    expected: float = Field(description="Their mean expected score.")
    students: list[StudentOnItem] = Field(description="Those who are weak, then those who are unclear.")
    start_with: NamedItem | None = Field(description="A prerequisite on which the class is weak too.")
    suspect_questions: list[str] = Field(description="Its questions whose answer key may be wrong.")
    retaught: dt.date | None = Field(description="When it was last marked as retaught to these students.")
    reason: str


class Reteach(ClassReply):
    items: list[ReteachItem] = Field(description="The most pressing first.")
    item_count: int
    next: str | None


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
    sittings: int = Field(description="The number of separate days with answers.")
    recent_score: float = Field(description="The mean of the last five answers.")
    prerequisite: Suggestion | None = Field(description="The one likeliest to be behind it.")
    reason: str


class StudentInNeed(NamedStudent, StandingCounts):
    stuck: list[StuckItem] = Field(description="The most practised few of the items.")
    stuck_count: int
    reason: str


class NeedsHelp(ClassReply):
    students: list[StudentInNeed] = Field(description="The most pressing first.")
    student_count: int = Field(description="The list's length: at most five, or a tenth of a larger class.")
    others: int = Field(description="How many more are weak on at least half of what was assessed.")


class ReviewItem(NamedItem):
    students: list[NamedStudent] = Field(description="Those who were secure on it, and no longer are.")
    was_secure: int
    last_seen: dt.datetime = Field(description="The median of their latest records on it.")


class Review(ClassReply):
    items: list[ReviewItem] = Field(description="Those with most students due come first.")
    item_count: int
    next: str | None


class ReteachingRequest(
    Body, json_schema_extra={"examples": [{"item": "loop-condition", "date": "2026-03-09"}]}
):
    item: Id
    section: Id | None = Field(default=None, description="Default: the whole class.")
    date: dt.date | None = Field(default=None, description="Default: today.")
    timezone: Id = Field(default="UTC", description="In which the date is meant, such as Europe/London.")


class Results(BaseModel):
    students: int
    answers: int
    score: float = Field(description="The mean mark.")


class Reteaching(NamedItem):
    id: int
    section: str | None
    date: dt.date
    outcome: Literal["not_checked", "worked", "did_not_work"]
    chance: float | None = Field(description="That the lesson made a real difference.")
    before: Results | None
    after: Results | None
    expected_without: float | None = Field(
        description="The mean mark to be expected had it not been retaught."
    )
    still_weak: list[NamedStudent]
    summary: str


class Reteachings(ClassReply):
    reteachings: list[Reteaching] = Field(description="The latest first.")
    next: str | None


class ProgressPoint(BaseModel):
    at: dt.datetime
    first: float = Field(description="On items asked on two days or more: the mean mark on the first day.")
    latest: float = Field(description="The same students' mean mark on the same items, on the latest day.")
    growth: float = Field(description="`latest` less `first`.")
    items: int = Field(description="How many items that rests on.")


class Growth(BaseModel):
    growth: float | None = Field(description="That of the last point. Null until an item is asked again.")
    margin: float | None = Field(description="Half the width of its 95% interval.")
    points: list[ProgressPoint] = Field(description="Oldest first.")
    summary: str


class ChapterGrowth(Growth):
    chapter: str


class StudentProgress(Growth):
    student: str


class SlippingStudent(NamedStudent):
    earlier: float = Field(description="Their mean mark less their classmates', before the last six weeks.")
    lately: float = Field(description="The same in the last six weeks.")


class Progress(ClassReply, Growth):
    chapters: list[ChapterGrowth]
    slipping: list[SlippingStudent] = Field(description="The largest fall first.")


class SectionScore(BaseModel):
    section: str
    students: int
    score: float = Field(description="The mean mark, allowing for which items the section was asked.")
    low: float | None = Field(description="With `high`, a 95% interval. Null for a single student.")
    high: float | None
    differs: bool = Field(description="Whether it lies further from the others than chance would explain.")


class SectionComparison(ClassReply):
    score: float | None = Field(description="The mean over all these students.")
    sections: list[SectionScore] = Field(description="In the order of their names.")


class ReportItem(NamedItem):
    words: str = Field(examples=["Mostly mastered"])
    expected: float


class ReportChapter(BaseModel):
    chapter: str | None
    expected: float = Field(description="The mean expected score on its assessed items.")
    items: list[ReportItem]


class Report(NamedStudent):
    section: str | None
    chapters: list[ReportChapter]
    summary: str


class Reports(ClassReply):
    reports: list[Report]
    next: str | None
