"""The web application that each worker serves."""

from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from . import customers, reviewers
from .agent import build_agent, models_from_environment
from .database import connect


@asynccontextmanager
async def lifespan(app: FastAPI):
    async with connect() as database:
        yield {"agent": await build_agent(database, *models_from_environment())}


app = FastAPI(title="Support desk", lifespan=lifespan, docs_url=None, redoc_url=None)
app.include_router(customers.router)
app.include_router(reviewers.router)


@app.exception_handler(RequestValidationError)
async def name_the_cause(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which would carry personal data into a client's error log."""
    return JSONResponse({"detail": [{"loc": e["loc"], "msg": e["msg"]} for e in error.errors()]}, 422)


@app.get("/metrics", tags=["operators"])
def metrics() -> Response:
    """The sum over all workers."""
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
