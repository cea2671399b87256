"""The peer of the load benchmark: FastAPI with one route that does nothing."""

from fastapi import FastAPI

app = FastAPI()


@app.get("/")
async def nothing() -> None:
    return None
