from pydantic import BaseModel, Field

from app.kit.fields import Body, CourseId, Id


class CohortMove(Body, json_schema_extra={"examples": [{"to": "maths-9", "sections": {"8A": "9A"}}]}):
    to: CourseId = Field(description="The course that they join. You must be a teacher of both.")
    sections: dict[Id, Id] | None = Field(
        None,
        min_length=1,
        max_length=1000,
        description="The sections that move, each with its name there. Without it, everyone moves.",
    )
    dry_run: bool = Field(False, description="Report what would move, and store nothing.")


class LeftBehind(BaseModel):
    student: str
    reason: str


class CohortReport(BaseModel):
    dry_run: bool = False
    to: str
    students: int = 0
    shared_items: list[str] = Field(description="The items that have the same id and title in both courses.")
    unlike_items: list[str] = Field(
        description="Those with the same id and another title. They do not count."
    )
    records: int = Field(0, description="The records on shared items, whether or not they had moved before.")
    other_records: int = Field(0, description="The records that stay behind, being on other items.")
    skipped: list[LeftBehind] = []
