"""Chooses a response's format and compression from the request's headers."""

import re
from functools import lru_cache

from rocserve.formats import ENCODINGS
from rocserve.render import JSON
from rocserve.web import problems

_QUALITY = re.compile(r";\s*q\s*=\s*(\d*\.?\d+)")


@lru_cache(maxsize=256)
def media_type(accept: str, offers: tuple[str, ...]) -> str:
    """JSON for whoever takes it at all, as browsers and generated clients do; else the format most wanted."""
    wishes = _wishes(accept if accept.strip() else "*/*")

    def quality(offer: str) -> float:
        ranges = (offer, offer.partition("/")[0] + "/*", "*/*")
        return next((wishes[name] for name in ranges if name in wishes), 0)

    # Of equals the picture, so that `*/*` without JSON still means a drawing.
    chosen = JSON if quality(JSON) else max(offers, key=lambda offer: (quality(offer), offer.startswith("image")))
    if not quality(chosen):
        raise problems.not_acceptable(accept, offers)
    return chosen


def encoding(accept_encoding: str) -> str | None:
    wishes = _wishes(accept_encoding)
    # A caller who writes `*` is far more likely to read gzip than zstd.
    wishes.setdefault("gzip", wishes.get("*", 0))
    chosen = max(ENCODINGS, key=lambda offer: wishes.get(offer, 0))
    quality = wishes.get(chosen, 0)
    return chosen if quality and quality >= wishes.get("identity", 0) else None


def _wishes(header: str) -> dict[str, float]:
    return {
        item.partition(";")[0].strip(): float(quality[1]) if (quality := _QUALITY.search(item)) else 1
        for item in header.lower().split(",")
    }
