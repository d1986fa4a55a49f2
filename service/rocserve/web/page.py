"""The page at `/`, which is static files that call the public API like any other client, and the one at `/docs`."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from hashlib import sha256
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import JSONResponse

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

# The page parses a report, whose style sheet and pictures are inline. Trusted Types make the browser refuse any other
# string as markup, which keeps the names in a caller's file text.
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


def add_page(app: FastAPI) -> None:
    """A route for each file, so that no request's path is ever looked up on disk."""
    for suffix, media_type in _MEDIA_TYPES.items():
        for file in sorted(_FOLDER.glob(f"*{suffix}")):
            path = "/" if file.name == "index.html" else f"/static/{file.name}"
            app.add_route(path, _serving(file.read_bytes(), media_type), methods=["GET"], include_in_schema=False)
    app.add_route("/static/report.css", _serving(STYLE.encode(), "text/css"), methods=["GET"], include_in_schema=False)
    app.add_route("/docs", _reference, methods=["GET"], include_in_schema=False)
    app.add_route("/static/reference.json", _description, methods=["GET"], include_in_schema=False)


async def _description(request: Request) -> Response:
    """The API's description as OpenAPI 3.0, since Swagger UI takes many seconds to open an operation of 3.1."""
    return JSONResponse(to_3_0(request.app.openapi()) | {"servers": [{"url": request.scope.get("root_path") or "/"}]})


async def _reference(request: Request) -> Response:
    root = request.scope.get("root_path", "")
    return get_swagger_ui_html(
        openapi_url=f"{root}/static/reference.json",
        title="rocserve: API reference",
        swagger_js_url=f"{root}/static-offline-docs/swagger-ui-bundle.js",
        swagger_css_url=f"{root}/static/docs.css",
        swagger_favicon_url=f"{root}/static/icon.svg",
        # With a validator, the page would call swagger.io. Colouring a long answer would freeze it.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True, "syntaxHighlight": False},
    )


def _serving(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def page(_: Request) -> Response:
        return Response(content, media_type=media_type, headers=_HEADERS)

    return page
