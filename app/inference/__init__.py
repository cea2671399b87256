"""Bayesian network inference: a graph becomes a junction tree, and likelihoods become marginals."""
