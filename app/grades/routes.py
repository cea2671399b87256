from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Header, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.access.services import services
from app.grades import class_file, schemas, uploads, versions
from app.grades.comparisons import history
from app.grades.comparisons.options import ComparisonOptions
from app.grades.forms import Upload, form_of
from app.grades.options import ClassOptions, TrainingOptions
from app.grades.prediction import predict_students
from app.grades.training import read_for_training
from app.jobs.schemas import JobStarted
from app.kit.fields import Id
from app.kit.http.replies import JsonReply, download

router = api_router("/v1/grades", "Grades")

_MAX_HEADER_LENGTH = 3000
_MAX_INLINE_ATTRIBUTES = 40


Training = Annotated[TrainingOptions, form_of(TrainingOptions)]
Comparison = Annotated[ComparisonOptions, form_of(ComparisonOptions)]


@router.post(
    "/predictions", response_model=schemas.Predictions, openapi_extra=allow("teacher", "viewer", "lms")
)
async def predict_grades(body: schemas.PredictionRequest, request: Request) -> Response:
    """Each student's final band, risk of failing and strongest influences. Stores nothing."""
    database = services(request).database

    def answer(chosen: versions.Chosen) -> Response:
        return JsonReply(chosen.describe() | {"predictions": predict_students(chosen.model, body.students)})

    def load_and_answer() -> Response:
        with database.read() as connection:
            chosen = versions.choose_model(connection, model_id=body.model, subject=body.subject)
        return answer(chosen)

    # On SQLite, which never makes a reader wait, one prediction costs less than the hop to a thread.
    if database.path and len(body.students) == 1:
        with database.read() as connection:
            ready = versions.choose_ready_model(connection, model_id=body.model, subject=body.subject)
        if ready and len(ready.model.attributes) <= _MAX_INLINE_ATTRIBUTES:
            return answer(ready)
    return await run_in_threadpool(load_and_answer)


@router.post(
    "/class-predictions",
    response_model=schemas.ClassPredictions,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=allow("teacher", "viewer", "lms"),
)
def predict_class_file(
    file: Upload,
    options: Annotated[ClassOptions, form_of(ClassOptions)],
    database: Db,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """A class file's rows with their predictions, as CSV with `Accept: text/csv`. Stores nothing."""
    with database.read() as connection:
        chosen = versions.choose_model(connection, model_id=options.model, subject=options.subject)
    predicted = class_file.predict_class(chosen.model, uploads.read(file.file), options)
    if "text/csv" not in accept:
        return JsonReply(chosen.describe() | predicted.describe())
    reply = download(class_file.as_csv(chosen, predicted), filename="predictions.csv", media_type="text/csv")
    passed = ",".join(quote(name, safe="") for name in predicted.passed_through)
    if len(passed) > _MAX_HEADER_LENGTH:
        passed = passed[:_MAX_HEADER_LENGTH].rpartition(",")[0] + ",..."
    reply.headers.update({"Grade-Model": chosen.id, "Passed-Through-Columns": passed})
    return reply


@router.post("/previews", response_model=schemas.Preview)
def preview_training(file: Upload, options: Training) -> dict[str, Any]:
    """Each column's role, the scale and the bands, as training would take them. Stores nothing."""
    return read_for_training(uploads.read(file.file), options).describe()


@router.post("/models", status_code=202)
def train_model(file: Upload, options: Training, database: Db, caller: CurrentCaller) -> JobStarted:
    """Train on a table of past students. The model is activated unless it is clearly worse than a rival."""
    return uploads.start_job(database, caller, file.file, options, filename=file.filename)


@router.get("/models", response_model=schemas.ModelPage)
def list_models(database: Db, page: Paging, subject: Annotated[Id | None, Query()] = None) -> dict[str, Any]:
    with database.read() as connection:
        return versions.list_models(connection, subject=subject, page=page)


@router.get("/models/{model}", response_model=schemas.ModelReport)
def read_model(model: Id, database: Db) -> dict[str, Any]:
    with database.read() as connection:
        return versions.read_model(connection, model)


@router.post("/models/{model}/activation", response_model=schemas.ModelReport)
def activate_model(model: Id, database: Db, caller: CurrentCaller) -> dict[str, Any]:
    """Make this the active model of its subject. To roll back, activate an older one."""
    return database.write(lambda connection: versions.activate_model(connection, caller, model))


@router.delete("/models/{model}", status_code=204)
def delete_model(model: Id, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: versions.delete_model(connection, caller, model))


@router.post("/comparisons", status_code=202)
def compare_classifiers(file: Upload, options: Comparison, database: Db, caller: CurrentCaller) -> JobStarted:
    """Cross-validate several classifiers on the same folds. The figures are kept, and no model.

    The job's result has `classifiers` (each with `metrics` and a `confusion_matrix` in `band_order`),
    `mcnemar` for every pair, `skipped` with reasons, and `chart` as SVG.
    """
    return uploads.start_job(database, caller, file.file, options, filename=file.filename)


@router.get("/comparisons", response_model=schemas.ComparisonPage)
def list_comparisons(database: Db, page: Paging) -> dict[str, Any]:
    with database.read() as connection:
        return history.list_comparisons(connection, page=page)


@router.get("/comparisons/{comparison}", response_model=schemas.ComparisonReport)
def read_comparison(comparison: Id, database: Db) -> dict[str, Any]:
    with database.read() as connection:
        return history.read_comparison(connection, comparison)


@router.delete("/comparisons/{comparison}", status_code=204)
def delete_comparison(comparison: Id, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: history.delete_comparison(connection, caller, comparison))
