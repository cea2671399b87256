"""Arithmetic on one number for each state. Tuples stay in registers, where arrays would be allocated."""

from typing import Any

from app.inference.jit import helper

Vector = tuple[float, float, float, float]


@helper
def load(row: Any) -> Vector:
    return row[0], row[1], row[2], row[3]


@helper
def store(row: Any, vector: Vector) -> None:
    row[0], row[1], row[2], row[3] = vector


@helper
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@helper
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]


@helper
def affine(a: Vector, scale: float, shift: float) -> Vector:
    return a[0] * scale + shift, a[1] * scale + shift, a[2] * scale + shift, a[3] * scale + shift


@helper
def over(a: Vector, b: Vector) -> Vector:
    """a / b, and 0 where b is too small to divide by."""
    return (
        a[0] / b[0] if b[0] > 1e-300 else 0.0,
        a[1] / b[1] if b[1] > 1e-300 else 0.0,
        a[2] / b[2] if b[2] > 1e-300 else 0.0,
        a[3] / b[3] if b[3] > 1e-300 else 0.0,
    )


@helper
def total(a: Vector) -> float:
    return a[0] + a[1] + a[2] + a[3]


@helper
def normalised(a: Vector) -> Vector:
    whole = total(a)
    return a[0] / whole, a[1] / whole, a[2] / whole, a[3] / whole
