"""Health and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from app.access.dependencies import Db
from app.access.guard import allow, api_router
from app.admin.health import metrics

router = api_router("", "Operations")
public = APIRouter(tags=["Operations"])


@public.get("/healthz", openapi_extra={"security": []})
def check_health(database: Db) -> dict[str, str]:
    """200 when the service can do its work, and 503 while its database is away or read-only."""
    database.check_health()
    return {"status": "ok"}


@public.get("/livez", openapi_extra={"security": []})
async def check_life() -> dict[str, str]:
    """200 while the process answers, whatever the state of its database."""
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, openapi_extra=allow("monitor"))
def read_metrics(database: Db) -> Response:
    """Request times by route and status, and jobs by state, for Prometheus."""
    with database.read() as connection:
        return Response(metrics.render(connection), media_type=CONTENT_TYPE_LATEST)


router.routes.extend(public.routes)
