"""An answer in each of the forms that a caller can ask for."""

from collections.abc import Mapping
from typing import Any

import orjson

from rocserve.planning.plan import Plan

JSON = "application/json"


def render(plan: Plan, answer: Mapping[str, Any], media_type: str) -> bytes:
    """The answer to a plan, as JSON or as a picture."""
    if media_type == JSON:
        return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
    # matplotlib takes a second and some 50 MB to load, and many deployments never draw.
    from rocserve.render.plots import draw

    return draw(plan, answer, media_type)
