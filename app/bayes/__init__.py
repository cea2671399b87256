"""Discretisation, Bayesian classifiers and their evaluation. Knows nothing of students."""
