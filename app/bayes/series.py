"""From a long table of observations to the time steps that the dynamic classifier learns from."""

from typing import NamedTuple

import numpy as np

from app.bayes.table import Column, Floats, Ints, Table

PREVIOUS = "previous class"
TIME = "time step"


class History(NamedTuple):
    """One row for each observation, in the order given."""

    table: Table  # What was known just after it, in the columns that `history` describes.
    following: Ints  # The row of its series' next observation, or -1 for the last.

    def steps(self, labels: Ints) -> tuple[Table, Ints]:
        """Training rows: each observation that has a successor, with that successor's class."""
        stepped = self.following >= 0
        return self.table[stepped], labels[self.following[stepped]]


def history_columns(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    numeric = [column.name for column in columns if column.levels is None]
    past = [Column(f"{name} {kind}") for name in numeric for kind in ("before", "mean")]
    return (Column(PREVIOUS), Column(TIME), *columns, *past)


def history(observations: Table, labels: Ints, *, series: Ints, times: Floats) -> History:
    """Describes each observation by itself and its own series' past, so that no step crosses series.

    The columns are `PREVIOUS` (its class), `TIME`, the observation's own columns, and for each numeric
    one "NAME before" (the observation before) and "NAME mean" (of all so far).
    """
    order = np.lexsort((times, series))
    continues = np.zeros(len(order), dtype=np.bool_)
    continues[1:] = series[order[1:]] == series[order[:-1]]
    opening = np.maximum.accumulate(np.where(continues, 0, np.arange(len(order))))
    ordered = observations.values[order].T
    cells = [labels[order], times[order], *ordered]
    for column, own in zip(observations.columns, ordered, strict=True):
        if column.levels is None:
            cells += [np.where(continues, np.roll(own, 1), np.nan), _running_mean(own, opening)]
    values = np.empty((len(order), len(cells)))
    values[order] = np.column_stack(cells)
    following = np.full(len(order), -1)
    following[order[:-1]] = np.where(continues[1:], order[1:], -1)
    return History(Table(history_columns(observations.columns), values), following)


def _running_mean(cells: Floats, opening: Ints) -> Floats:
    known = np.isfinite(cells)
    sums, counts = (np.concatenate([[0], np.cumsum(part)]) for part in (np.where(known, cells, 0), known))
    seen = counts[1:] - counts[opening]
    # Rounding removes what the other series' sums leave in the last digits.
    return np.where(seen > 0, ((sums[1:] - sums[opening]) / np.maximum(seen, 1)).round(6), np.nan)
