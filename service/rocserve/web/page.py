"""The web page at `/`, whose static files call the public API like any other client, and Swagger UI at `/docs`."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from fastapi import Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import JSONResponse
from starlette.routing import Route

from rocserve.render.html import STYLE
from rocserve.web.openapi_3_0 import to_3_0

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".csv": "text/csv",
    ".svg": "image/svg+xml",
}

# The page parses an HTML report, whose style sheet and plots are inline. Trusted Types stop the browser from treating
# any other string as markup, so names from a caller's file stay text.
_STYLE_HASH = b64encode(sha256(STYLE.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{_STYLE_HASH}'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types report"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def routes() -> Iterator[Route]:
    """A route for each file, so that a request's path is never looked up on disk."""
    for suffix, media_type in _MEDIA_TYPES.items():
        for file in sorted(_FOLDER.glob(f"*{suffix}")):
            yield _static("/" if file.name == "index.html" else f"/static/{file.name}", file.read_bytes(), media_type)
    yield _static("/static/report.css", STYLE.encode(), "text/css")
    yield Route("/docs", _swagger_ui)
    yield Route("/static/reference.json", _openapi_3_0)


def _static(path: str, content: bytes, media_type: str) -> Route:
    return Route(path, Response(content, media_type=media_type, headers=_HEADERS), methods=["GET"])


async def _openapi_3_0(request: Request) -> Response:
    """The OpenAPI document in version 3.0, because Swagger UI takes many seconds to open an operation in 3.1."""
    return JSONResponse(to_3_0(request.app.openapi()) | {"servers": [{"url": request.scope.get("root_path") or "/"}]})


async def _swagger_ui(request: Request) -> Response:
    root = request.scope.get("root_path", "")
    return get_swagger_ui_html(
        openapi_url=f"{root}/static/reference.json",
        title="rocserve: API reference",
        swagger_js_url=f"{root}/static-offline-docs/swagger-ui-bundle.js",
        swagger_css_url=f"{root}/static/docs.css",
        swagger_favicon_url=f"{root}/static/icon.svg",
        # With a validator, the page would call swagger.io. Highlighting a long response would freeze it.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True, "syntaxHighlight": False},
    )
