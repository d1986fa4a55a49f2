"""From a body's bytes to a validated request."""

from rocserve.bodies.compression import ENCODINGS
from rocserve.bodies.places import Parsed
from rocserve.bodies.query import query_parameters
from rocserve.bodies.reading import MEDIA_TYPES, check_headers, is_light, read

__all__ = ["ENCODINGS", "MEDIA_TYPES", "Parsed", "check_headers", "is_light", "query_parameters", "read"]
