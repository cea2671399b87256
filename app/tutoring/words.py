"""Plain words for figures, shared by the API and the pages."""

from collections.abc import Sequence

from app.learner.advice.standing import FEW_RECORDS
from app.tutoring.schemas.students import Figure, StandingName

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
    return f"{figure.standing} ({chance}, from {'only ' if thin else ''}{counted(figure.evidence, 'record')})"
