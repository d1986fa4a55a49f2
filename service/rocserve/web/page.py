"""The page at `/`: static files that call the public API like any other client."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".csv": "text/csv",
    ".svg": "image/svg+xml",
}

# Pictures are the answers to POST requests, so they reach an <img> as blobs. Trusted Types with no policy make the
# browser refuse any string as markup, which keeps the names in a caller's file text.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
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


def _serving(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def page(_: Request) -> Response:
        return Response(content, media_type=media_type, headers=_HEADERS)

    return page
