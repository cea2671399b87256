from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Integer, Table, Text

from app.kit.db.database import Name, RowId, metadata

# Rows never change, so a process may keep a model in memory under its id.
grade_models = Table(
    "grade_models",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("id", Name, nullable=False, unique=True),
    Column("subject", Name, nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("report", JSON, nullable=False),
    Column("model", JSON, nullable=False),
)

grade_subjects = Table(
    "grade_subjects",
    metadata,
    Column("subject", Name, primary_key=True),
    Column("last_version", Integer, nullable=False),
    # Null means none or, for the default subject, the shipped model.
    Column("active_model", ForeignKey("grade_models.id")),
)

# A comparison's figures. They hold no student's row.
grade_comparisons = Table(
    "grade_comparisons",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("id", Name, nullable=False, unique=True),
    Column("summary", JSON, nullable=False),
    Column("result", JSON, nullable=False),
)

# The scale and bands of a course's final marks.
final_mark_schemes = Table(
    "final_mark_schemes",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("scheme", JSON, nullable=False),
)

# A mark stays with the id that it came under, as evidence does, so splitting a merge gives it back.
final_marks = Table(
    "final_marks",
    metadata,
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk", primary_key=True),
    # For a label, its rank.
    Column("mark", Double, nullable=False),
    Column("written", Text, nullable=False),
    Column("uploaded_at", BigInteger, nullable=False),
)

forecasts = Table(
    "forecasts",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    # Primary keys of courses, which are never reused. One that has been deleted is passed over.
    Column("learn_from", JSON, nullable=False),
    # The clocks of this course and of those, when the forecast was worked out.
    Column("stamp", JSON, nullable=False),
    Column("report", JSON, nullable=False),
)

# A cache. It is out of date whenever its course's `stamp` is.
student_forecasts = Table(
    "student_forecasts",
    metadata,
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk", primary_key=True),
    Column("forecast", JSON, nullable=False),
)
