"""Taking back what a feed sent to the wrong course."""

from sqlalchemy import Connection, delete, exists, select

from app.courses.versions import lock_course, renew_version
from app.evidence.claims import FEED, MARK, Claim
from app.evidence.history import CLAIMS, to_claim
from app.evidence.imported import without_claims
from app.evidence.tables import evidence
from app.kit.db.database import chunks
from app.students.tables import students


def take_back_feed(connection: Connection, course_pk: int, *, after: int) -> list[Claim]:
    """Delete and give the feed's marks past a row of the log. Students known by nothing else go too."""
    renew_version(connection, lock_course(connection, course_pk))
    sent = (evidence.c.course_pk == course_pk) & (evidence.c.id > after) & (evidence.c.source == FEED)
    sent &= evidence.c.kind == MARK
    claims = list(map(to_claim, connection.execute(CLAIMS.where(sent).order_by(evidence.c.id))))
    senders = list(set(connection.scalars(delete(evidence).where(sent).returning(evidence.c.student_pk))))
    aliases = students.alias()
    for some in chunks(senders):
        bare = select(students.c.id).where(
            students.c.id.in_(without_claims(connection, some)),
            *(students.c[column].is_(None) for column in ("primary_id", "display_name", "section")),
            ~exists().where(aliases.c.primary_id == students.c.id),
        )
        connection.execute(delete(students).where(students.c.id.in_(connection.scalars(bare).all())))
    return claims
