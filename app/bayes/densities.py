"""Class-conditional likelihoods of one attribute, for the dynamic classifier."""

import numpy as np

from app.bayes.table import Floats, Ints

# Past this many different values, each moves to the nearest of as many quantiles.
MAX_POINTS = 256
_CHUNK = 128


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
    """Rounds to quantiles, which limits a density's cost and keeps single rows out of a stored model."""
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
    densities, known = np.zeros((len(cells), counts.shape[1])), np.isfinite(cells)
    if len(points) < 2 or not known.any():
        return densities
    # Working in units of the largest value keeps squares finite.
    unit = np.abs(points).max()
    points, shares = points / unit, counts.sum(axis=1) / counts.sum()
    weights = counts + shares[:, None] * np.where(counts.any(axis=0), pooled_rows, counts.sum())
    rows = weights.sum(axis=0)
    widths = np.sqrt((points - shares @ points) ** 2 @ shares) * (bandwidth or rows**-0.5)
    distinct, position = np.unique(np.clip(cells[known] / unit, -1e6, 1e6), return_inverse=True)
    sums = [
        _log_kernel_sums(np.subtract.outer(distinct[start : start + _CHUNK], points), weights, widths)
        for start in range(0, len(distinct), _CHUNK)
    ]
    densities[known] = np.concatenate(sums)[position] - np.log(rows * widths)
    return densities


def _log_kernel_sums(distances: Floats, weights: Floats, widths: Floats) -> Floats:
    """Measured from each class's nearest point, so that a far value cannot underflow to zero."""
    exponents = np.where(weights.T > 0, -0.5 * (distances[:, None] / np.c_[widths]) ** 2, -np.inf)
    nearest = exponents.max(axis=2)
    sums: Floats = np.log((np.exp(exponents - nearest[..., None]) * weights.T).sum(axis=2)) + nearest
    return sums
