"""Chooses a response's format and compression from the request's headers."""

import re
from functools import lru_cache

from rocserve.formats import ENCODINGS
from rocserve.render import JSON
from rocserve.web import problems

_QUALITY = re.compile(r";\s*q\s*=\s*(\d*\.?\d+)")


@lru_cache(maxsize=256)
def media_type(accept: str, offers: tuple[str, ...]) -> str:
    """JSON if the client accepts it at all, as browsers and generated clients do; otherwise its preferred format."""
    qualities = _qualities(accept if accept.strip() else "*/*")

    def quality(offer: str) -> float:
        ranges = (offer, offer.partition("/")[0] + "/*", "*/*")
        return next((qualities[name] for name in ranges if name in qualities), 0)

    # Ties go to an image, so that `*/*` without JSON means a plot.
    chosen = JSON if quality(JSON) else max(offers, key=lambda offer: (quality(offer), offer.startswith("image")))
    if not quality(chosen):
        raise problems.not_acceptable(accept, offers)
    return chosen


def encoding(accept_encoding: str) -> str | None:
    qualities = _qualities(accept_encoding)
    # A caller who writes `*` is far more likely to read gzip than zstd.
    qualities.setdefault("gzip", qualities.get("*", 0))
    chosen = max(ENCODINGS, key=lambda offer: qualities.get(offer, 0))
    quality = qualities.get(chosen, 0)
    return chosen if quality and quality >= qualities.get("identity", 0) else None


def _qualities(header: str) -> dict[str, float]:
    return {
        item.partition(";")[0].strip(): float(quality[1]) if (quality := _QUALITY.search(item)) else 1
        for item in header.lower().split(",")
    }
