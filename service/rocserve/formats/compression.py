"""Content encodings, for requests and responses."""

import gzip
import io
import sys
import zlib

from rocserve.errors import malformed
from rocserve.formats.byte_budget import ByteBudget

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# In order of preference.
ENCODINGS = ("zstd", "gzip")

_MAGIC = {"zstd": b"\x28\xb5\x2f\xfd", "gzip": b"\x1f\x8b"}
_STEP = 2**20


def compress(data: bytes, encoding: str) -> bytes:
    """The data compressed at the fastest level, as higher levels cost more time than they save."""
    return zstd.compress(data, 1) if encoding == "zstd" else gzip.compress(data, 1, mtime=0)


def decompress(data: bytes, encoding: str, budget: ByteBudget) -> bytes:
    """The data of all frames, decompressed in steps so that a decompression bomb stops at the size limit."""
    plain, packed = io.BytesIO(), io.BytesIO(data)
    try:
        with zstd.ZstdFile(packed) if encoding == "zstd" else gzip.GzipFile(fileobj=packed) as file:
            while piece := file.read(_STEP):
                budget.decompress(len(piece))
                plain.write(piece)
    except EOFError:
        raise malformed(f"The {encoding} data is cut short. Send the whole file.") from None
    except (OSError, zlib.error, zstd.ZstdError) as error:
        raise malformed(f"The data is not valid {encoding} ({error}). Compress it again.") from None
    return plain.getvalue()


def encoding_of(data: bytes) -> str:
    """The encoding indicated by the magic bytes; empty if there is none."""
    return next((encoding for encoding, magic in _MAGIC.items() if data.startswith(magic)), "")
