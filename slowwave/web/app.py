"""The app: its routers, and what holds for all of them."""

from importlib.metadata import version

from fastapi import FastAPI

from slowwave.web.errors import answer_errors
from slowwave.web.limits import BodyLimit


def create_app() -> FastAPI:
    # The pages that show the OpenAPI document would load scripts from outside.
    app = FastAPI(title="slowwave", version=version("slowwave"), docs_url=None, redoc_url=None, redirect_slashes=False)
    answer_errors(app)
    app.add_middleware(BodyLimit)
    return app
