from app.api.guard import api_router

router = api_router("/v1/courses/{course}", "Tutoring")
