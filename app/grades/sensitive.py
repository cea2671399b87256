"""The columns that no model uses unless an admin asks, by the names that schools give them."""

import re
import unicodedata

from app.formats.sheets.grid import header_key
from app.grades.markbook import Cells

# A word must be a whole word of the column's name. One that ends in * may also be the start of a word.
_TOPICS = {
    "sex": """
        sex sexe sexo sesso sexual* gender* genero geschlecht* geslacht plec kjonn cinsiyet male female
        boy girl pronoun pronouns mf pregnan* пол 性别 性別 성별
    """,
    "family circumstances": """
        fam famsize famsup famrel famil* pstatus medu fedu mjob fjob mother* father* mum mom dad parent*
        guardian* carer* caregiver* sibling* brother* sister* household* home homeless* housing orphan*
        foster* adopted lac cla lookedafter incare divorce* custody address postcode zip zipcode postal
        neighbo* internet income* salary poverty depriv* disadvantag* imd idaci ses socio* economic
        economically fsm* ever6 frl frpl lunch meal meals pp premium bursary welfare debtor mutter* vater*
        eltern* madre padre padres mae pai mere pere ouder* einkommen ingresos renda revenu* encarregado
    """,
    "health": """
        health* ill illness* sick* medic* diagnos* disab* disorder* impair* sen send senco ehcp iep 504
        sped specialneed* specialed* adhd autis* asd dyslex* mental* depress* anxi* stress* wellbeing
        therap* counsel* allerg* asthma bmi gesundheit* krank* behinder* salud saude sante discapac*
        deficien* handicap*
    """,
    "alcohol and drugs": """
        dalc walc alc alcohol* alkohol* alcool* drink* smok* tobacco vap* drug* substance*
    """,
    "relationships": """
        romant* relationship* dating boyfriend girlfriend partner marital married beziehung* pareja namor*
    """,
    "origin and belief": """
        ethnic* ethnie etnia race racial raza caste tribe indigenous religio* faith national nationalit*
        nacional* citizen* immigra* migra* refugee* asylum birthplace eal ell esl staatsang*
    """,
}
_SEXES = {"m", "f", "w", "x", "d", "male", "female", "boy", "girl", "man", "woman", "other", "nonbinary"}
# These name schoolwork, whatever else they say: "health test", "national exam", "home work".
_SCHOOLWORK = {"exam", "test", "quiz", "work", "homework", "assignment", "mark", "room", "science"}


def name_words(name: str) -> list[str]:
    """`parentIncome_2` gives parent, income and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", unicodedata.normalize("NFC", name))
    return [header_key(part) for part in re.findall(r"[^\W_]+", spaced)]


def _pattern(words: str) -> re.Pattern[str]:
    return re.compile(
        "|".join(header_key(word) + (".*" if word[-1] == "*" else "") for word in words.split())
    )


_PATTERNS = {topic: _pattern(words) for topic, words in _TOPICS.items()}
_ALSO_SCHOOLWORK = {
    "health",
    "national",
    "home",
    "mental",
    "economic",
    "religion",
    "religious",
    "citizenship",
}


def sensitive_topic(cells: Cells) -> str | None:
    words = name_words(cells.name)
    if _SCHOOLWORK.intersection(words):
        words = [word for word in words if word not in _ALSO_SCHOOLWORK]
    # Neighbours are also tried joined, as in "special needs" and "M edu".
    candidates = [*words, *map(str.__add__, words, words[1:])]
    for topic, pattern in _PATTERNS.items():
        if any(map(pattern.fullmatch, candidates)):
            return topic
    values = set(map(header_key, cells.labels)) if len(cells.labels) <= 4 else set()
    return "sex" if len(values) > 1 and values <= _SEXES and values & {"m", "male", "boy", "man"} else None
