"""Names that tell students apart."""

from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from app.students.directory import Student
from app.tutoring.classes.schemas import NamedStudent

_LONGEST_TAG = 16


def name_students(students: Sequence[Student]) -> list[NamedStudent]:
    names = [" ".join((student.display_name or "").split()) or student.id for student in students]
    sharing = defaultdict(list)
    for name, student in zip(names, students, strict=True):
        sharing[name.casefold()].append(student.id)
    tags = {
        key: tag for ids in sharing.values() if len(ids) > 1 for key, tag in zip(ids, _tags(ids), strict=True)
    }
    return [
        NamedStudent(student=student.id, name=name, namesake=tags.get(student.id))
        for name, student in zip(names, students, strict=True)
    ]


def _tags(ids: list[str]) -> list[str]:
    """Long ids are cut to the part around their first difference, if that tells all of them apart."""
    start = max(0, len(commonprefix(ids)) - _LONGEST_TAG // 2)  # noqa: RUF071
    stop = start + _LONGEST_TAG
    tags = [
        key
        if len(key) <= _LONGEST_TAG
        else f"{'…' if start else ''}{key[start:stop]}{'…' if key[stop:] else ''}"
        for key in ids
    ]
    return tags if len(set(tags)) == len(ids) else ids
