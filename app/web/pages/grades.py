"""Predicting a class's grades, and for admins the models behind that."""

from collections import Counter

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.errors import validated
from app.grades import class_file, uploads, versions
from app.grades.comparisons.options import CONTENDERS, ComparisonOptions
from app.grades.options import ALGORITHMS, DEFAULT_ALGORITHM, TrainingOptions, parse_options
from app.grades.training import read_for_training
from app.kit.fields import Body, Id
from app.kit.http.replies import download
from app.kit.paging import Page
from app.web.pages.jobs import follow
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, WholeForm, page_router

router = page_router("/grades")
_MOST_SHOWN = 1000


class PredictionForm(Body):
    subject: Id | None = None
    as_csv: bool = False


@router.get("", openapi_extra=allow("teacher", "lms"))
def grades_page(request: Request, database: Db, subject: Id | None = None) -> Response:
    with database.read() as connection:
        chosen = versions.choose_model(connection, subject=subject)
        models = versions.list_models(connection, page=Page())["models"]
    subjects = sorted({chosen.subject, *(model["subject"] for model in models if model["active"])})
    inputs = [attribute.describe() for attribute in chosen.model.attributes]
    return render(request, "grades.html", chosen=chosen.describe(), inputs=inputs, subjects=subjects)


@router.post("", openapi_extra=allow("teacher", "viewer", "lms"))
def predict_class(request: Request, file: UploadFile, fields: Fields, database: Db) -> Response:
    form = validated(PredictionForm, fields)
    with database.read() as connection:
        model_id, _, model = versions.choose_model(connection, subject=form.subject)
        columns = versions.read_model(connection, model_id)["columns"]
    predicted = class_file.predict_class(model, uploads.read(file.file))
    if form.as_csv:
        return download(
            class_file.as_csv(model, predicted), filename="predictions.csv", media_type="text/csv"
        )
    rows = class_file.riskiest_first(predicted, roles={entry["column"]: entry["role"] for entry in columns})
    counts = Counter(row["band"] for row in rows)
    bands = {band: counts[band] for band in model.scheme.bands}
    return render(request, "outcomes/grades.html", predicted=predicted, rows=rows[:_MOST_SHOWN], bands=bands)


@router.get("/models")
def models_page(request: Request, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        listed = versions.list_models(connection, page=page)
    return render(request, "models.html", listed=listed, algorithms=ALGORITHMS, default=DEFAULT_ALGORITHM)


@router.post("/models")
def train_model(
    request: Request, file: UploadFile, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    dry_run = fields.pop("dry_run", None)
    options = parse_options(TrainingOptions, fields)
    if dry_run:
        report = read_for_training(uploads.read(file.file), options).describe()
        return render(request, "outcomes/columns.html", report=report)
    return follow(request, uploads.start_job(database, caller, file.file, options, filename=file.filename))


@router.get("/models/{model}")
def model_page(request: Request, model: str, database: Db) -> Response:
    with database.read() as connection:
        return render(request, "model.html", report=versions.read_model(connection, model))


@router.post("/models/{model}/activation")
def activate_model(request: Request, model: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: versions.activate_model(connection, caller, model))
    return redirect(request, url("grades", "models", done="activated"))


@router.get("/comparison")
def comparison_page(request: Request) -> Response:
    return render(request, "comparison.html", contenders=CONTENDERS)


@router.post("/comparison")
def compare_classifiers(
    request: Request, file: UploadFile, fields: Fields, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    options = parse_options(ComparisonOptions, fields | {"algorithms": form.getlist("algorithms")})
    return follow(request, uploads.start_job(database, caller, file.file, options, filename=file.filename))
