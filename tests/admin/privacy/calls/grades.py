from functools import cache

from tests.admin.privacy.calls import ADMINS, READERS, Call

PREDICTORS = READERS | {"lms"}
CLASS = "G1,G2\n12,13\n"
PAST = "G1,G2,G3\n" + "".join(f"{n % 19},{n % 19 + n % 2},{n % 19 + n % 3}\n" for n in range(80))
TRAINING = {"subject": "{fresh}", "algorithm": "nb"}
COMPARISON = {"algorithms": ["nb", "tan"]}


def new_model(school):
    started = school.admin.post(
        "/v1/grades/models", files={"file": ("past.csv", PAST)}, data=TRAINING | {"subject": school.course}
    )
    return {"model": school.server.result(started)["model"], "job": started.json()["job"]}


spare_model = cache(new_model)


def unused_model(school):
    unused = new_model(school)
    school.admin.post(f"/v1/grades/models/{spare_model(school)['model']}/activation")
    return unused


def new_comparison(school):
    started = school.admin.post("/v1/grades/comparisons", files={"file": ("past.csv", PAST)}, data=COMPARISON)
    return {"comparison": school.server.result(started)["comparison"], "job": started.json()["job"]}


comparison = cache(new_comparison)

CALLS = {
    "POST /v1/grades/predictions": Call(PREDICTORS, json={"students": [{"G1": 12}]}),
    "POST /v1/grades/class-predictions": Call(PREDICTORS, file=CLASS),
    "POST /v1/grades/previews": Call(ADMINS, file=PAST),
    "POST /v1/grades/models": Call(ADMINS, file=PAST, data=TRAINING),
    "GET /v1/grades/models": Call(ADMINS),
    "GET /v1/grades/models/{model}": Call(ADMINS, prepare=spare_model),
    "POST /v1/grades/models/{model}/activation": Call(ADMINS, prepare=spare_model),
    "DELETE /v1/grades/models/{model}": Call(ADMINS, prepare=unused_model),
    "POST /v1/grades/comparisons": Call(ADMINS, file=PAST, data=COMPARISON),
    "GET /grades": Call(PREDICTORS),
    "POST /grades": Call(PREDICTORS, file=CLASS),
    "GET /grades/models": Call(ADMINS),
    "POST /grades/models": Call(ADMINS, file=PAST, data=TRAINING),
    "GET /grades/models/{model}": Call(ADMINS, prepare=spare_model),
    "POST /grades/models/{model}/activation": Call(ADMINS, prepare=spare_model),
    "GET /grades/comparison": Call(ADMINS),
    "POST /grades/comparison": Call(ADMINS, file=PAST, data=COMPARISON),
    "GET /jobs/{job}": Call(ADMINS, prepare=comparison),
    "POST /grades/models/{model}/deletion": Call(ADMINS, prepare=unused_model),
    "GET /v1/grades/comparisons": Call(ADMINS),
    "GET /v1/grades/comparisons/{comparison}": Call(ADMINS, prepare=comparison),
    "DELETE /v1/grades/comparisons/{comparison}": Call(ADMINS, prepare=new_comparison),
    "GET /grades/comparisons/{comparison}": Call(ADMINS, prepare=comparison),
    "GET /grades/comparisons/{comparison}/chart.svg": Call(ADMINS, prepare=comparison),
    "POST /grades/comparisons/{comparison}/deletion": Call(ADMINS, prepare=new_comparison),
}
