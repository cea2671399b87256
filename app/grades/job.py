"""The training job. Nothing is stored until its last step, so a failure leaves every model as it was."""

from typing import Any

import scipy.optimize  # noqa: F401  Loads scipy's own BLAS, so that it can be limited.
from sqlalchemy import Connection
from threadpoolctl import threadpool_limits

from app.grades import versions
from app.grades.options import TrainingOptions
from app.grades.review import review, unflattered
from app.grades.training import read_for_training, train
from app.jobs.work import Ending, Job


def run(job: Job) -> Ending:
    options = TrainingOptions.model_validate_json(job.arguments["options"])
    past = read_for_training(job.upload.read(), options)
    # The matrices are small, so BLAS threads would only spin on the cores that serve requests.
    with threadpool_limits(1):
        trained = train(
            past, algorithm=options.algorithm, source=job.arguments["source"], progress=job.progress
        )
    with job.database.read() as connection:
        active_id = versions.active_id(connection, options.subject)
        active = versions.choose_model(connection, model_id=active_id).model if active_id else None
        its_report = versions.read_model(connection, active_id) if active_id else {}
    comparisons, objection = review(trained, active=active)
    if comparisons["active_model"]:
        comparisons["active_model"] = unflattered(comparisons["active_model"], its_report)
    report = trained.report | {"compared_with": comparisons, "held_back": objection}
    model = trained.model.to_json()

    def store(connection: Connection) -> dict[str, Any]:
        model_id = versions.add_model(
            connection, job.caller, subject=options.subject, model=model, report=report
        )
        if objection:
            return versions.read_model(connection, model_id)
        return versions.activate_model(connection, job.caller, model_id)

    return store
