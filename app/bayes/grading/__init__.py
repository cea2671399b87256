"""`iwhnb-tuned`: instance weighted hidden naive Bayes, adapted to marks that follow earlier marks."""

from app.bayes.grading.marks import MarkedTable
from app.bayes.grading.tuned import TunedIWHNB

__all__ = ["MarkedTable", "TunedIWHNB"]
