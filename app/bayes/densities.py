"""Class-conditional likelihoods of one attribute, for the dynamic classifier."""

import numpy as np

from app.bayes.table import Floats, Ints
from app.inference.jit import kernel

# Past this many different values, each moves to the nearest of as many quantiles.
MAX_POINTS = 256


def tally(cells: Floats, labels: Ints, classes: int) -> tuple[Floats, Floats]:
    """The different known values in order, and a (values, classes) count of the rows that have each."""
    known = np.isfinite(cells)
    points, position = np.unique(cells[known], return_inverse=True)
    counts = np.bincount(position * classes + labels[known], minlength=len(points) * classes)
    return points, counts.reshape(-1, classes).astype(np.float64)


def look_up(points: Floats, table: Floats, cells: Floats, *, otherwise: Floats | float) -> Floats:
    """Each cell's line of `table`, or `otherwise` for a value that is not among the points."""
    if not len(points):
        return np.zeros((len(cells), table.shape[1])) + otherwise
    position = np.minimum(points.searchsorted(cells), len(points) - 1)
    return np.where((points[position] == cells)[:, None], table[position], otherwise)


def coarsen(cells: Floats) -> Floats:
    """Bounds a density's cost, and what a stored model keeps of single rows."""
    known = np.isfinite(cells)
    if len(np.unique(cells[known])) <= MAX_POINTS:
        return cells
    grid = np.unique(np.quantile(cells[known], np.linspace(0, 1, MAX_POINTS), method="nearest"))
    return np.where(known, grid[(grid[:-1] / 2 + grid[1:] / 2).searchsorted(cells)], np.nan)


def log_frequencies(points: Floats, counts: Floats, cells: Floats) -> Floats:
    """(rows, classes) add-one log likelihoods of a text attribute; 0 for a missing or unseen value."""
    return look_up(points, np.log((counts + 1) / (counts + 1).sum(axis=0)), cells, otherwise=0.0)


def log_densities(
    points: Floats, counts: Floats, cells: Floats, *, bandwidth: float | None, pooled_rows: float
) -> Floats:
    """(rows, classes) Gaussian kernel log densities, up to a constant; 0 for a missing value.

    `bandwidth` is in standard deviations. None takes each class's row count to the power -1/2.
    Each class borrows `pooled_rows` rows' worth of all classes' values.
    """
    distinct, position = np.unique(cells, return_inverse=True)
    densities: Floats = _log_densities(points, counts, distinct, bandwidth or 0.0, float(pooled_rows))[
        position
    ]
    return densities


@kernel
def _log_densities(
    points: Floats, counts: Floats, cells: Floats, bandwidth: float, pooled_rows: float
) -> Floats:
    densities = np.zeros((len(cells), counts.shape[1]))
    if len(points) < 2:
        return densities
    # Working in units of the largest value keeps squares finite.
    unit = max(abs(points[0]), abs(points[-1]))
    scaled, everyone = points / unit, counts.sum(axis=1)
    mean = (scaled * everyone).sum() / everyone.sum()
    spread = np.sqrt(((scaled - mean) ** 2 * everyone).sum() / everyone.sum())
    for c in range(counts.shape[1]):
        weights = counts[:, c] + everyone * (pooled_rows / everyone.sum() if counts[:, c].sum() else 1.0)
        rows = weights.sum()
        width = spread * (bandwidth or rows**-0.5)
        for row, cell in enumerate(cells):
            if np.isfinite(cell):
                densities[row, c] = _log_kernel_sum(scaled, weights, cell / unit, width) - np.log(
                    rows * width
                )
    return densities


@kernel
def _log_kernel_sum(points: Floats, weights: Floats, cell: float, width: float) -> float:
    cell, rate = min(max(cell, -1e6), 1e6), 0.5 / width**2
    nearest = np.inf
    for point in range(len(points)):
        if weights[point]:
            nearest = min(nearest, (cell - points[point]) ** 2)
    # Relative to the nearest point, a value far from all of them cannot underflow to zero.
    total = 0.0
    for point in range(len(points)):
        exponent = ((cell - points[point]) ** 2 - nearest) * rate
        if weights[point] and exponent < 50:
            total += weights[point] * np.exp(-exponent)
    return float(np.log(total) - nearest * rate)
