from pydantic import BaseModel, Field

from app.kit.fields import Body, Id


class MetLmsCourse(BaseModel):
    course: str
    lms_course: str
    followed: bool = Field(description="Its answers count in the course already, since it came first.")
    answers: int = Field(description="How many are waiting.")
    students: int


class MetLmsCourses(BaseModel):
    lms_courses: list[MetLmsCourse]


class Decision(Body):
    tie: list[Id] = Field(
        default=[], max_length=1000, description="Add these to the course's `external_ids`."
    )
    discard: list[Id] = Field(default=[], max_length=1000, description="Delete their waiting answers.")
