from typing import Annotated

from fastapi import Depends, File, UploadFile

from app.access.dependencies import CurrentCaller, Db
from app.access.guard import api_router
from app.grades.comparisons.job import start_comparison
from app.grades.comparisons.options import ComparisonOptions
from app.grades.forms import form_options
from app.grades.uploads import MAX_BYTES
from app.jobs.schemas import JobStarted

router = api_router("/v1/grades", "Grades")


@router.post("/comparisons", status_code=202)
def compare_classifiers(
    file: Annotated[UploadFile, File(description="Past students, as for training.")],
    options: Annotated[ComparisonOptions, Depends(form_options(ComparisonOptions))],
    database: Db,
    caller: CurrentCaller,
) -> JobStarted:
    """Cross-validate several classifiers on the same folds. No model is stored.

    The job's result has `classifiers` (each with `metrics` and a `confusion_matrix` in `band_order`),
    `mcnemar` for every pair, `skipped` with reasons, and `chart` as SVG.
    """
    return start_comparison(database, caller, file.file.read(MAX_BYTES + 1), options)
