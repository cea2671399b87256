from pydantic import BaseModel, Field

from app.courses.schemas import WaitingQuestion
from app.formats.courses.moodle_xml import ItemsFrom
from app.formats.sheets.choices import Choices
from app.kit.fields import Body, CourseId, Id, Text


class CourseFileOptions(Choices):
    title: Text | None = None
    external_ids: list[Id] | None = Field(None, description="The course's ids in xAPI statements.")
    items_from: ItemsFrom | None = Field(None, description="What becomes items in Moodle XML.")


class MapOptions(Choices):
    quiz: Id | None = Field(None, description="Makes the file's question ids `QUIZ/ID`.")


class MapChange(BaseModel):
    format: str
    dry_run: bool
    mapped: int = Field(description="Questions whose items were set or changed.")
    cleared: int
    described: int = Field(description="Questions whose wording was set or changed.")
    unchanged: int
    new: list[str] = Field(
        description="Questions that the course had not seen. Check them for typing errors."
    )
    notes: list[str]


class SuggestedItem(BaseModel):
    item: str
    title: str | None
    similarity: float = Field(description="Of the wordings, from 0 to 1. It is no probability.")


class QuestionSuggestions(WaitingQuestion):
    labels: list[str] = Field(description="Its tags and categories in the LMS.")
    suggested: list[SuggestedItem]
    by_label: bool = Field(description="Whether its labels name the suggested items outright.")


class SuggestionPage(BaseModel):
    questions: list[QuestionSuggestions]
    next: str | None
    notes: list[str]


class CopyRequest(Body, json_schema_extra={"examples": [{"id": "cpp-autumn", "title": "C++, autumn"}]}):
    id: CourseId
    title: Text | None = None
    external_ids: list[Id] | None = Field(
        default=None, max_length=1000, description="Not copied, since next term's LMS course has its own."
    )
