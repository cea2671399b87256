"""Columns of numbers and text as one float matrix: the input of every classifier."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Column:
    """A numeric column has no levels. A text column's levels set its smoothing, even those no row has."""

    name: str
    levels: tuple[str, ...] | None = None

    @cached_property
    def _index(self) -> dict[str, int]:
        return {level: index for index, level in enumerate(self.levels or ())}

    def value(self, cell: Any) -> float:
        """A cell as the matrix holds it: a number or a level's index, and NaN if missing or unseen."""
        if is_missing(cell):
            return math.nan
        if self.levels is not None:
            return self._index.get(_level(cell), math.nan)
        try:
            return float(cell)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"Column {self.name!r} holds numbers, and {cell!r} is not one.") from None


@dataclass(frozen=True, eq=False)
class Table:
    """`values` is (rows, columns), filled as `Column.value` describes."""

    columns: tuple[Column, ...]
    values: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Table":
        return Table(self.columns, self.values[rows])

    def select(self, names: Iterable[str]) -> Self:
        position = {name: index for index, name in enumerate(self.names)}
        try:
            chosen = [position[name] for name in names]
        except KeyError as error:
            raise ValueError(f"The table has no column {error.args[0]!r}.") from None
        return replace(
            self, columns=tuple(self.columns[i] for i in chosen), values=self.values.take(chosen, 1)
        )

    def beside(self, other: "Table") -> Self:
        return replace(
            self, columns=self.columns + other.columns, values=np.hstack([self.values, other.values])
        )

    def without_unseen_levels(self) -> Self:
        """A training fold must not learn which levels the held-out rows have."""
        columns = []
        for column, cells in zip(self.columns, self.values.T, strict=True):
            if column.levels is not None:
                seen = np.bincount(cells[~np.isnan(cells)].astype(np.int64)).nonzero()[0]
                column = Column(column.name, tuple(column.levels[level] for level in seen))
            columns.append(column)
        return replace(self, columns=tuple(columns), values=align(self, tuple(columns)))


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell
    # pandas' missing values are recognised by their type's name, since importing pandas is slow.
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or bool(cell != cell)


def _level(cell: Any) -> str:
    # 3, 3.0 and "3" are one level: JSON and spreadsheets do not keep them apart.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def table_from_columns(cells: Mapping[str, Sequence[Any]]) -> Table:
    """A column is numeric if every cell is a number or missing (None, NaN or ""); else it is text."""
    columns = []
    for name, column in cells.items():
        present = [cell for cell in column if not is_missing(cell)]
        numeric = all(map(_is_number, present))
        columns.append(Column(name, None if numeric else tuple(sorted(set(map(_level, present))))))
    values = [[column.value(cell) for cell in cells[column.name]] for column in columns]
    return Table(tuple(columns), np.ascontiguousarray(np.array(values, dtype=np.float64).T))


def _as_matrix(data: Any) -> NDArray[Any]:
    if hasattr(data, "toarray"):
        raise TypeError("A sparse matrix is not supported: pass a dense one.")
    # Left to itself, numpy would turn the numbers in a list of mixed rows into text.
    matrix = np.asarray(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if matrix.ndim != 2:
        raise ValueError(f"Expected a 2D array, got {matrix.ndim}D. Reshape your data to rows by columns.")
    return matrix


def _are_records(data: Any) -> bool:
    return isinstance(data, list | tuple) and (not data or isinstance(data[0], Mapping))


def as_table(data: Any) -> Table:
    """Training data from a table, an array, a data frame, a list of rows or a list of mappings."""
    if isinstance(data, Table):
        return data
    if _are_records(data) and data:
        keys = dict.fromkeys(key for row in data for key in row)
        return table_from_columns({key: [row.get(key) for row in data] for key in keys})
    matrix = _as_matrix(data)
    names = [str(name) for name in getattr(data, "columns", (f"x{i}" for i in range(matrix.shape[1])))]
    if len(set(names)) < len(names):
        raise ValueError("Two columns have the same name.")
    if matrix.dtype.kind in "fiub" or not matrix.size:
        return Table(tuple(map(Column, names)), np.ascontiguousarray(matrix, dtype=np.float64))
    return table_from_columns(dict(zip(names, matrix.T.tolist(), strict=True)))


def align(data: Any, columns: tuple[Column, ...], *, expected_by: str = "the model") -> Floats:
    """Rows to classify, as a matrix over the training columns.

    Tables, data frames and mappings are matched by name, and a mapping may leave columns out.
    """
    if isinstance(data, Table):
        return _align_table(data, columns)
    if _are_records(data):
        rows = [[column.value(row.get(column.name)) for column in columns] for row in data]
        return np.array(rows, dtype=np.float64).reshape(len(data), len(columns))
    matrix = _as_matrix(data)
    position = {str(name): index for index, name in enumerate(getattr(data, "columns", ()))}
    if all(column.name in position for column in columns):
        matrix = matrix[:, [position[column.name] for column in columns]]
    elif position and columns[0].name != "x0":
        absent = next(column.name for column in columns if column.name not in position)
        raise ValueError(f"The table has no column {absent!r}.")
    if matrix.shape[1] != len(columns):
        raise ValueError(
            f"X has {matrix.shape[1]} features, "
            f"but {expected_by} is expecting {len(columns)} features as input."
        )
    if matrix.dtype.kind in "fiub" and all(column.levels is None for column in columns):
        return np.ascontiguousarray(matrix, dtype=np.float64)
    rows = [list(map(Column.value, columns, row)) for row in matrix.tolist()]
    return np.array(rows, dtype=np.float64).reshape(matrix.shape)


def _align_table(table: Table, columns: tuple[Column, ...]) -> Floats:
    if table.columns == columns:
        return table.values
    table = table.select(column.name for column in columns)
    for index, (given, wanted) in enumerate(zip(table.columns, columns, strict=True)):
        if given != wanted:
            distinct, inverse = np.unique(table.values[:, index], return_inverse=True)
            cells = [v if given.levels is None or v != v else given.levels[int(v)] for v in distinct.tolist()]
            table.values[:, index] = np.array([wanted.value(cell) for cell in cells])[inverse]
    return table.values
