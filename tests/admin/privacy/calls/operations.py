from tests.admin.privacy.calls import ADMINS, OPEN, READERS, Call

CALLS = {
    "GET /healthz": OPEN,
    "GET /livez": OPEN,
    "GET /openapi.json": OPEN,
    "GET /docs": OPEN,
    "GET /docs/oauth2-redirect": OPEN,
    "GET /metrics": Call(ADMINS | {"monitor"}),
    "GET /v1/jobs/{job}": Call(READERS),
}
