"""Parsing of bodies, files and frames into validated requests. polars is imported only for tables and large bodies."""

from rocserve.formats.body import MEDIA_TYPES, check_headers, read
from rocserve.formats.compression import ENCODINGS
from rocserve.formats.parts import list_files
from rocserve.formats.places import Parsed
from rocserve.formats.query import query_parameters
from rocserve.formats.query_string import split_query
from rocserve.formats.sources import read_fields, read_tables

__all__ = [
    "ENCODINGS",
    "MEDIA_TYPES",
    "Parsed",
    "check_headers",
    "list_files",
    "query_parameters",
    "read",
    "read_fields",
    "read_tables",
    "split_query",
]
