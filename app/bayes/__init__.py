"""Bayesian classifiers over tables of numbers and text. Nothing here knows of students or of HTTP."""

from app.bayes.estimator import Classifier, Explanation
from app.bayes.metrics import Metrics, confusion_matrix, log_losses, mcnemar, measure
from app.bayes.registry import ALGORITHMS, make_classifier
from app.bayes.storage import dump_model, load_model
from app.bayes.table import Column, Table, as_table, table_from_columns
from app.bayes.validation import cross_validate, stratified_folds

__all__ = [
    "ALGORITHMS",
    "Classifier",
    "Column",
    "Explanation",
    "Metrics",
    "Table",
    "as_table",
    "confusion_matrix",
    "cross_validate",
    "dump_model",
    "load_model",
    "log_losses",
    "make_classifier",
    "mcnemar",
    "measure",
    "stratified_folds",
    "table_from_columns",
]
