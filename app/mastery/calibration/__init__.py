"""Fitting a course to its own evidence, and replaying answers through it."""
