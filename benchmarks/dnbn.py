"""The dynamic naive Bayes network on real series, beside static naive Bayes and "same as last time"."""

import numpy as np

from app.bayes import Table, log_losses, make_classifier, table_from_columns
from app.bayes.dynamic import DNBN
from app.bayes.series import PREVIOUS, TIME, history
from app.bayes.validation import rolling_origin
from tests.data import read_rows

OULAD_FLOORS = [40, 55, 70, 85]
# The presentations start in February (B) and October (J). Days from the first of them.
OULAD_STARTS = {"2013B": 0, "2013J": 242, "2014B": 365, "2014J": 607}
MACRO_LEVELS = ("realgdp", "realcons", "realinv", "realgovt", "realdpi", "cpi", "m1", "pop")
MACRO_RATES = ("tbilrate", "unemp", "infl", "realint")


def oulad():
    """Each submitted assessment's band, from the student's earlier ones in that module."""
    assessments = {row["id_assessment"]: row for row in read_rows("series/oulad/assessments.csv")}
    marks = [
        row | assessments[row["id_assessment"]]
        for row in read_rows("series/oulad/studentAssessment.csv")
        if row["score"] and row["is_banked"] == "False"
    ]
    observations = table_from_columns(
        {
            "mark": [float(row["score"]) for row in marks],
            "days late": [int(row["date_submitted"]) - float(row["date"] or "nan") for row in marks],
            "kind": [f"{row['code_module']} {row['assessment_type']}" for row in marks],
        }
    )
    enrolments = [f"{row['id_student']} {row['code_module']} {row['code_presentation']}" for row in marks]
    days = np.array([OULAD_STARTS[row["code_presentation"]] + float(row["date_submitted"]) for row in marks])
    bands = np.digitize(observations.values[:, 0], OULAD_FLOORS)
    past = history(observations, bands, series=np.unique(enrolments, return_inverse=True)[1], times=days)
    steps, labels = past.steps(bands)
    following = past.following[past.following >= 0]
    # Which assessment is being predicted is known beforehand, and a step takes place when its mark arrives.
    steps.values[:, steps.names.index("kind")] = observations.values[following, 2]
    steps.values[:, steps.names.index(TIME)] = days[following]
    return steps, labels, np.array([OULAD_STARTS["2014J"]], dtype=float)


def macrodata(target, classify):
    """Next quarter's class of one series, from this quarter's changes in all of them."""
    rows = read_rows("series/macrodata/macrodata.csv")
    series = {name: np.array([float(row[name]) for row in rows]) for name in MACRO_LEVELS + MACRO_RATES}
    changes = {n: np.diff(100 * np.log(v) if n in MACRO_LEVELS else v).round(6) for n, v in series.items()}
    classes = classify(changes[target]).astype(int)
    quarters = np.arange(len(classes) - 1, dtype=float)
    known = {name: cells[:-1] for name, cells in changes.items()}
    steps = table_from_columns({PREVIOUS: classes[:-1], TIME: quarters, **known})
    return steps, classes[1:], quarters[120:]


def evaluate(steps: Table, labels, origins):
    """Attributes and bandwidth are chosen before the first origin, so the scored rows play no part in it."""
    times, previous = steps.select([TIME, PREVIOUS]).values.T
    scored = times >= origins[0]
    attributes = [name for name in steps.names if name not in (PREVIOUS, TIME)]
    entries = {"Static naive Bayes": (make_classifier("nb"), attributes)}
    for title, select in (("DNBN, every attribute", False), ("DNBN, selected attributes", True)):
        tuned = DNBN(PREVIOUS, TIME, select=select).fit(steps[~scored], labels[~scored])
        fixed = DNBN(PREVIOUS, select=False, bandwidths=[tuned.bandwidth_])
        entries[title] = fixed, [PREVIOUS, *tuned.attributes_]
    cells = {
        "Steps scored": f"{scored.sum():,}",
        "Same as last time": f"{np.mean((previous == labels)[scored]):.1%}",
    }
    for title, (estimator, names) in entries.items():
        answers = rolling_origin(estimator, steps.select(names), labels, times=times, origins=origins)[scored]
        accuracy = np.mean(answers.argmax(axis=1) == labels[scored])
        cells[title] = f"{accuracy:.1%} / {log_losses(labels[scored], answers).mean():.2f}"
    return cells | {"Selected": ", ".join(tuned.attributes_) or "none"}


def main():
    tasks = {
        "OULAD: band of the next mark": oulad(),
        "Unemployment: down, level or up": macrodata(
            "unemp", lambda change: np.digitize(change, [-0.15, 0.15])
        ),
        "GDP: growth over 0.75%": macrodata("realgdp", lambda change: change > 0.75),
        "Treasury bill rate: up": macrodata("tbilrate", lambda change: change > 0),
    }
    rows = {title: evaluate(*task) for title, task in tasks.items()}
    header = ["Series", *next(iter(rows.values()))]
    for cells in (header, ["---"] * len(header), *([title, *row.values()] for title, row in rows.items())):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
