"""Comparing classifiers on a table of past students."""
