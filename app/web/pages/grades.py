"""Predicting a class's grades, and for admins the models behind that."""

from collections import Counter

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.formats.errors import FormatError
from app.grades import class_file, uploads, versions
from app.grades.comparisons import history
from app.grades.comparisons.options import CONTENDERS, ComparisonOptions
from app.grades.options import ALGORITHMS, DEFAULT_ALGORITHM, ClassOptions, TrainingOptions, parse_options
from app.grades.training import read_for_training
from app.kit.fields import Id
from app.kit.http.replies import download
from app.web.pages.jobs import follow
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, WholeForm, page_router
from app.web.sheets import ask_about, questions, sheet_options

router = page_router("/grades")
PREDICTORS = allow("teacher", "viewer", "lms")
_MOST_SHOWN = 1000


@router.get("", openapi_extra=PREDICTORS)
def grades_page(request: Request, database: Db, subject: Id | None = None) -> Response:
    with database.read() as connection:
        chosen, subjects = (
            versions.choose_model(connection, subject=subject),
            versions.active_subjects(connection),
        )
    inputs = [attribute.describe() for attribute in chosen.model.attributes]
    return render(request, "grades.html", chosen=chosen.describe(), inputs=inputs, subjects=subjects)


@router.post("", openapi_extra=PREDICTORS)
def predict_class(request: Request, file: UploadFile, fields: Fields, database: Db) -> Response:
    fields.pop("dry_run", None)
    shown_model = fields.pop("download", None)
    options = parse_options(ClassOptions, sheet_options(fields) | {"model": shown_model, "latest_only": True})
    with database.read() as connection:
        chosen = versions.choose_model(connection, model_id=options.model, subject=options.subject)
    try:
        predicted = class_file.predict_class(chosen.model, uploads.read(file.file), options)
    except FormatError as error:
        return ask_about(request, error, fields)
    if shown_model:
        return download(
            class_file.as_csv(chosen, predicted), filename="predictions.csv", media_type="text/csv"
        )
    return render(
        request,
        "outcomes/grades.html",
        chosen=chosen,
        predicted=predicted,
        rows=predicted.riskiest_first()[:_MOST_SHOWN],
        bands=Counter(prediction["band"] for prediction in predicted.predictions),
        asking=questions(fields),
    )


@router.get("/models")
def models_page(request: Request, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        listed = versions.list_models(connection, page=page)
    return render(request, "models.html", listed=listed, classifiers=ALGORITHMS, default=DEFAULT_ALGORITHM)


@router.post("/models")
def train_model(
    request: Request, file: UploadFile, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    dry_run = fields.pop("dry_run", None)
    options = parse_options(TrainingOptions, sheet_options(fields))
    if not dry_run:
        return follow(
            request, uploads.start_job(database, caller, file.file, options, filename=file.filename)
        )
    try:
        past = read_for_training(uploads.read(file.file), options)
    except FormatError as error:
        return ask_about(request, error, fields)
    return render(request, "outcomes/columns.html", past=past, asking=questions(fields), action="Train")


@router.get("/models/{model}")
def model_page(request: Request, model: str, database: Db) -> Response:
    with database.read() as connection:
        return render(
            request, "model.html", report=versions.read_model(connection, model), classifiers=ALGORITHMS
        )


@router.post("/models/{model}/activation")
def activate_model(request: Request, model: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: versions.activate_model(connection, caller, model))
    return redirect(request, url("grades", "models", done="activated"))


@router.post("/models/{model}/deletion")
def delete_model(request: Request, model: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: versions.delete_model(connection, caller, model))
    return redirect(request, url("grades", "models", done="deleted"))


@router.get("/comparison")
def comparison_page(request: Request, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        listed = history.list_comparisons(connection, page=page)
    return render(request, "comparison.html", classifiers=CONTENDERS, listed=listed)


@router.post("/comparison")
def compare_classifiers(
    request: Request, file: UploadFile, fields: Fields, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    # It loads the chart library, which the other pages are spared.
    from app.grades.comparisons.contest import read_for_comparison

    dry_run = fields.pop("dry_run", None)
    options = parse_options(
        ComparisonOptions, sheet_options(fields) | {"algorithms": form.getlist("algorithms")}
    )
    if not dry_run:
        return follow(
            request, uploads.start_job(database, caller, file.file, options, filename=file.filename)
        )
    try:
        past = read_for_comparison(uploads.read(file.file), options)
    except FormatError as error:
        return ask_about(request, error, fields)
    return render(request, "outcomes/columns.html", past=past, asking=questions(fields), action="Compare")


@router.get("/comparisons/{comparison}")
def compared_page(request: Request, comparison: str, database: Db) -> Response:
    with database.read() as connection:
        report = history.read_comparison(connection, comparison)
    return render(request, "compared.html", report=report, classifiers=CONTENDERS)


@router.get("/comparisons/{comparison}/chart.svg")
def comparison_chart(comparison: str, database: Db) -> Response:
    with database.read() as connection:
        chart = history.read_comparison(connection, comparison)["chart"]
    # The chart carries its own styles, which an image may and a page may not.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return Response(chart, headers=policy, media_type="image/svg+xml")


@router.post("/comparisons/{comparison}/deletion")
def delete_comparison(request: Request, comparison: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: history.delete_comparison(connection, caller, comparison))
    return redirect(request, url("grades", "comparison", done="deleted"))
