"""From a body's bytes to a validated request."""

from rocserve.formats.compression import ENCODINGS
from rocserve.formats.places import Parsed
from rocserve.formats.query import query_parameters
from rocserve.formats.reading import MEDIA_TYPES, check_headers, is_light, read

__all__ = ["ENCODINGS", "MEDIA_TYPES", "Parsed", "check_headers", "is_light", "query_parameters", "read"]
