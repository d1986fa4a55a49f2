"""Content encodings, for requests and responses."""

import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from rocserve.formats.allowance import Allowance
from rocserve.refusal import malformed

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# In order of preference.
ENCODINGS = ("zstd", "gzip")

_MAGIC = {"zstd": b"\x28\xb5\x2f\xfd", "gzip": b"\x1f\x8b"}
_GZIP_FRAMING = 16 + zlib.MAX_WBITS
# The 8 MiB window that HTTP allows; a frame could otherwise ask for 128 MiB in its first bytes.
_ZSTD_OPTIONS = {int(zstd.DecompressionParameter.window_log_max): 23}
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": lambda: zstd.ZstdDecompressor(options=_ZSTD_OPTIONS),
    "gzip": lambda: zlib.decompressobj(_GZIP_FRAMING),
}
_REMEDIES = {
    "zstd": "Check `Content-Encoding`, and compress at level 19 or less, without `--long`.",
    "gzip": "Check `Content-Encoding`.",
}
_INPUT_STEP = 2**16
_OUTPUT_STEP = 2**20
_MOST_FRAMES = 20_000
# Real data seldom shrinks more than this.
_TRUSTED_RATIO = 12
_TRUSTED_BYTES = 2**24


def compress(data: bytes, encoding: str) -> bytes:
    """At the fastest level: the higher ones cost more time than they save."""
    return zstd.compress(data, 1) if encoding == "zstd" else zlib.compress(data, 1, _GZIP_FRAMING)


def decompress(data: bytes, encoding: str, allowance: Allowance) -> bytes:
    """A body that grows suspiciously is first measured without being kept, so a bomb takes no memory."""
    trusted = min(max(_TRUSTED_BYTES, _TRUSTED_RATIO * len(data)), allowance.limits.max_body_bytes // 4)
    kept: list[bytes] = []
    size = reserved = 0
    for piece in _pieces(data, encoding):
        size += len(piece)
        allowance.check_size(size, "once decompressed")
        if size <= trusted:
            allowance.reserve(len(piece))
            kept.append(piece)
            reserved = size
        else:
            kept.clear()
    # Joining holds the pieces and the whole at once.
    allowance.reserve(2 * size - reserved)
    return b"".join(kept or _pieces(data, encoding))


def refuse_undeclared(body: bytes) -> None:
    """Name the likely slip when a compressed file comes without its header."""
    for encoding, magic in _MAGIC.items():
        if body.startswith(magic):
            raise malformed(f"The body is compressed. Compress it once, and send `Content-Encoding: {encoding}`.")


def _pieces(data: bytes, encoding: str) -> Iterator[bytes]:
    """The decompressed bytes of all frames, a bounded piece at a time."""
    at = 0
    for _ in range(_MOST_FRAMES):
        frame = _DECOMPRESSORS[encoding]()
        piece = b""
        while not frame.eof:
            # zlib hands back the input that it has not used yet; zstd keeps it.
            pending = getattr(frame, "unconsumed_tail", b"")
            if not pending and len(piece) < _OUTPUT_STEP:
                pending = data[at : at + _INPUT_STEP]
                at += len(pending)
                if not pending:
                    raise malformed(f"The {encoding} data is cut short. Send the whole file.")
            try:
                piece = frame.decompress(pending, _OUTPUT_STEP)
            except (zlib.error, zstd.ZstdError) as error:
                raise malformed(f"The body is not valid {encoding} ({error}). {_REMEDIES[encoding]}") from None
            yield piece
        at -= len(frame.unused_data)
        if at == len(data):
            return
    raise malformed(f"The body has more than {_MOST_FRAMES:,} {encoding} frames. Compress it as a whole.")
