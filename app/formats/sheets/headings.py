"""What teachers and LMSs call their columns. Every kind of sheet uses this one vocabulary."""

import functools
from collections.abc import Sequence

from app.formats.sheets.grid import header_key

# Within a meaning, the likelier heading comes first.
_HEADINGS = {
    "student": "student id, student, learner, pupil, user",
    "email": """email, email address, e-mail-adresse, student email, school email, pupil email, mail,
        adresse de courriel, courriel, dirección de correo, correo, correo electrónico, endereço de email,
        indirizzo email, e-mailadres""",
    "account": """id, user id, moodle id, lms id, external user id, username, anmeldename, nom d'utilisateur,
        nombre de usuario, identificação de usuário, gebruikersnaam""",
    "number": """id number, student number, student no, learner id, pupil id, id student, sis id, sis user id,
        sis login id, login id, login, canvas user id, anon student id, anonymized user id, id-nummer,
        matrikelnummer, numéro d'identification, número de id, número de identificação, codice identificativo,
        sid, upn, uln, org defined id, admission number, admission no, adno, candidate number, candidate no,
        pupil number, pupil no, student code, registration number, reg no, matric no, net id""",
    "alias": "alias, aliases, other id, other ids",
    "name": """display name, student name, full name, name, students, pupil name, learner name, pupils, names,
        surname forename, last name first name, name of student, child, schüler, élève, étudiant, alumno,
        estudiante, aluno, studente, leerling, naam, nombre completo, nom complet""",
    "first name": """first name, given name, forename, first, preferred forename, legal forename, vorname,
        prénom, nombre, nome, voornaam""",
    "last name": """last name, surname, family name, last, preferred surname, legal surname, nachname,
        nom de famille, nom, apellido(s), apellido, sobrenome, cognome, achternaam""",
    "section": """section, sections, section name, section names, class, class name, class section, groups,
        group, teaching group, set, form, reg group, tutor group, homeroom, cohort, period, klasse, gruppen,
        groupes, classe, grupos, grupo, clase, turma, gruppi, groepen, klas""",
    "role": "role, roles, course role, enrollment type, user type, rolle, rollen, rôle, rôles, rol",
    "date": """timestamp, date time, date and time, at, answered at, submitted at, submitted, completed, date,
        test date, quiz date, date taken, datum, fecha, when, time""",
    "question": """question id, question, question number, question no, problem id, problem, task, exercise,
        frage, aufgabe, pregunta, questão, domanda, vraag""",
    "item": "item id, item, skill id, skill, skill name, topic, concept, standard, competency",
    "mark": """score, points, mark, marks, points earned, earned points, correct, is correct, points scored,
        points awarded, marks awarded, marks obtained, mark awarded, result, grade, percent, percentage,
        punkte, note, nota, puntos, pontos, punti""",
    "maximum": """max, maximum, max points, max score, max mark, max marks, maximum points, maximum score,
        maximum mark, maximum marks, out of, marks out of, points possible, possible, possible points,
        marks available, available, full marks, total possible, max punkte, höchstpunktzahl, barème""",
    "attempt": "attempt, attempt number, attempt no, try",
    "quiz": "quiz, quiz id, quiz name, test, assessment, assignment",
    "text": "question text, text, wording",
    "other": """year, year group, age, rank, position, no, nr, row, roll no, seat, duration, time taken,
        comment, comments, notes, attendance, absences, gender, sex, dob, date of birth, phone, target""",
}
_MEANINGS = {
    header_key(heading): (name, rank)
    for name, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split(","))
}

IDS = ("student", "email", "account", "number", "alias")
NAMES = ("name", "first name", "last name")


@functools.lru_cache(maxsize=4096)
def _look_up(heading: str) -> tuple[str, int]:
    key = header_key(heading) if len(heading) < 100 else ""
    # "Email 2" is another address, but "Question 2" is not a column of questions.
    numbered = _MEANINGS.get(key.rstrip("0123456789"), ("", 0))
    return _MEANINGS.get(key) or (numbered if numbered[0] in ("email", "alias", "number") else ("", 0))


def meaning(heading: str) -> str:
    """Such as "email" or "section". Empty for a heading that is not in the vocabulary."""
    return _look_up(heading)[0]


def columns_meaning(header: Sequence[str], *meanings: str) -> list[int]:
    """The positions of the headings with these meanings, in the order given and the likeliest first."""
    found = ((name, rank, index) for index, (name, rank) in enumerate(map(_look_up, header)))
    return [at for *_, at in sorted((meanings.index(n), rank, at) for n, rank, at in found if n in meanings)]


def names_people(row: Sequence[str]) -> bool:
    return bool(columns_meaning(row, *IDS, *NAMES))
