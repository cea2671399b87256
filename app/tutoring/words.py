"""Plain words for figures, shared by the API and the pages."""

import re
from collections.abc import Sequence

from app.learner.advice.standing import FEW_RECORDS, SECURE_FROM, WEAK_UP_TO
from app.tutoring.schemas.students import Figure, StandingCounts, StandingName

# By the value of `Standing`.
STANDINGS: tuple[StandingName, ...] = ("not_assessed", "weak", "unclear", "secure")
LABELS = {"not_assessed": "Not assessed", "weak": "Weak", "unclear": "Unclear", "secure": "Secure"}


def percent(chance: float) -> str:
    """Only a certainty is shown as 0% or 100%."""
    whole = round(100 * chance)
    return f"{whole if min(chance, 1 - chance) < 1e-9 else min(max(whole, 1), 99)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def is_or_are(count: int) -> str:
    return "is" if count == 1 else "are"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Such as: “Fractions”, “Ratios” and 2 more."""
    parts = [f"“{name}”" for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key that puts Q2 before Q10, whatever the letter case."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [(len(part) if place % 2 else 0, part) for place, part in enumerate(parts)]


def tell_counts(tally: StandingCounts) -> str:
    if not (assessed := tally.weak + tally.unclear + tally.secure):
        return "Nobody has been assessed on it."
    told = (
        f"Of {counted(assessed, 'student')} assessed, {tally.weak} {is_or_are(tally.weak)} weak, "
        f"{tally.unclear} unclear and {tally.secure} secure."
    )
    missing = tally.not_assessed
    return f"{told} {missing} more {is_or_are(missing)} not assessed." if missing else told


def moved(shift: float) -> str:
    points = round(100 * abs(shift))
    if not points:
        return "hardly moved it"
    return f"{'raised' if shift > 0 else 'lowered'} it by {counted(points, 'point')}"


def verdict(figure: Figure) -> str:
    """The standing in words, which say so if the figure is inferred or rests on few records."""
    chance = f"{percent(figure.mastered)} likely to be mastered"
    if not figure.evidence:
        return f"not assessed ({chance}, inferred from other items)" if figure.inferred else "not assessed"
    thin = figure.evidence < FEW_RECORDS and figure.level is None
    grounds = f"{chance}, from {'only ' if thin else ''}{counted(figure.evidence, 'record')}"
    if figure.standing == "unclear" and not WEAK_UP_TO < figure.mastered < SECURE_FROM:
        grounds += f", but the latest marks were {'wrong' if figure.mastered > 0.5 else 'right'}"
    return f"{figure.standing} ({grounds})"
