"""Calibration: fitting a course's model to its own answers, and checking it on students it has not seen."""
