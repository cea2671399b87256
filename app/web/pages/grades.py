"""Predicting a class's grades, and for admins the models behind that."""

from collections import Counter
from typing import Any

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.bayes import ALGORITHMS
from app.grades import class_file, uploads, versions
from app.grades.comparisons.job import start_comparison
from app.grades.comparisons.options import CONTENDERS, ComparisonOptions
from app.grades.options import DEFAULT_ALGORITHM, TrainingOptions, parse_options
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


def _content(file: UploadFile) -> bytes:
    return uploads.checked(file.file.read(uploads.MAX_BYTES + 1))


@router.get("", openapi_extra=allow("teacher", "lms"))
def grades_page(request: Request, database: Db, subject: Id | None = None) -> Response:
    with database.read() as connection:
        chosen = versions.choose_model(connection, subject=subject)
        models = versions.list_models(connection, page=Page())["models"]
    subjects = sorted({chosen.subject, *(model["subject"] for model in models if model["active"])})
    inputs = [attribute.describe() for attribute in chosen.model.attributes]
    return render(request, "grades.html", chosen=chosen.describe(), inputs=inputs, subjects=subjects)


@router.post("", openapi_extra=allow("teacher", "lms"))
def predict_class(request: Request, file: UploadFile, fields: Fields, database: Db) -> Response:
    form = PredictionForm.model_validate(fields)
    with database.read() as connection:
        model_id, _, model = versions.choose_model(connection, subject=form.subject)
        roles = {
            entry["column"]: entry["role"] for entry in versions.read_model(connection, model_id)["columns"]
        }
    predicted = class_file.predict_class(model, _content(file))
    if form.as_csv:
        return download(
            class_file.as_csv(model, predicted), filename="predictions.csv", media_type="text/csv"
        )
    naming = _naming_columns(predicted, roles)
    rows: list[dict[str, Any]] = [
        prediction | {"who": " ".join(row[place] for place in naming).strip() or f"Student {number}"}
        for number, (row, prediction) in enumerate(zip(predicted.rows, predicted.predictions, strict=True), 1)
    ]
    rows.sort(key=lambda row: -(row["risk"] or 0))
    counts = Counter(row["band"] for row in rows)
    bands = {band: counts[band] for band in model.scheme.bands}
    return render(request, "outcomes/grades.html", predicted=predicted, rows=rows[:_MOST_SHOWN], bands=bands)


def _naming_columns(predicted: class_file.PredictedClass, roles: dict[str, str]) -> list[int]:
    """Of the columns that training took for ids or never met, the two that best tell students apart."""
    variety = {
        place: len({row[place] for row in predicted.rows})
        for place, name in enumerate(predicted.columns)
        if name in predicted.passed_through and roles.get(name, "id") == "id"
    }
    best = sorted(variety, key=lambda place: -variety[place])[:2]
    return sorted(place for place in best if 2 * variety[place] > variety[best[0]])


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
    options, data = parse_options(TrainingOptions, fields), _content(file)
    if dry_run:
        return render(request, "outcomes/columns.html", report=uploads.preview(data, options))
    return follow(request, uploads.start_training(database, caller, data, options, filename=file.filename))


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
    return follow(request, start_comparison(database, caller, _content(file), options))
