"""Compressed bodies, written by other code than that which reads them."""

import bz2
import gzip
import lzma
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from rocserve.errors import RequestError
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.compression import decompress
from rocserve.limits import Limits
from tests.formats.helpers import read, refusal

MIB = 2**20
BODY = b'{"labels": [1, 0], "scores": [0.9, 0.1]}'
WRITERS = {"gzip": lambda data: gzip.compress(data, 1), "zstd": lambda data: pa.compress(data, "zstd", asbytes=True)}

each_encoding = pytest.mark.parametrize("encoding", WRITERS)


def unpacked(data, encoding, **limits):
    return decompress(data, encoding, ByteBudget(Limits(**limits)))


@pytest.mark.parametrize(("header", "encoding"), [("gzip", "gzip"), (" X-GZIP", "gzip"), ("zstd", "zstd")])
def test_a_compressed_body_reads_as_the_plain_one(header, encoding):
    assert read(WRITERS[encoding](BODY), encoding=header) == read(BODY)


@each_encoding
@pytest.mark.parametrize("size", [0, 1, MIB - 1, MIB, MIB + 1, 2 * MIB, 17 * MIB])
def test_every_byte_comes_back(encoding, size):
    noise = np.random.default_rng(0).bytes(min(size, 200_000))
    for data in (noise.ljust(size), noise.rjust(size)):
        assert unpacked(WRITERS[encoding](data), encoding) == data


@each_encoding
def test_frames_are_joined(encoding):
    parts = [b"a", b"", np.random.default_rng(0).bytes(100_000), b" " * MIB, b" " * (MIB + 5), b"z"]
    assert unpacked(b"".join(map(WRITERS[encoding], parts)), encoding) == b"".join(parts)


def test_a_skippable_frame_is_skipped():
    # As pzstd writes before each frame.
    skippable = b"\x50\x2a\x4d\x18\x04\0\0\0size"
    assert unpacked(skippable + WRITERS["zstd"](BODY), "zstd") == BODY


@each_encoding
def test_a_body_cut_anywhere_is_refused(encoding):
    frame = WRITERS[encoding](BODY)
    for length in {*range(2, 2 * len(frame))} - {len(frame), len(frame) + 1}:
        status, _, message = refusal((frame * 2)[:length], encoding=encoding)
        assert (status, "cut short" in message) == (400, True), length


@each_encoding
def test_what_is_not_in_that_encoding_is_refused(encoding):
    other = next(write for name, write in WRITERS.items() if name != encoding)
    for body in (BODY, other(BODY), WRITERS[encoding](BODY) + BODY):
        status, _, message = refusal(body, encoding=encoding)
        assert (status, f"not valid {encoding}" in message) == (400, True)


def test_a_wrong_checksum_is_refused():
    damaged = gzip.compress(BODY, 0).replace(b"0.9", b"0.8")
    assert refusal(damaged, encoding="gzip")[0] == 400


@each_encoding
def test_a_missing_header_or_a_second_compression_is_named(encoding):
    once = WRITERS[encoding](BODY)
    assert f"`Content-Encoding: {encoding}`" in refusal(once)[2]
    assert "Compress it once" in refusal(WRITERS[encoding](once), encoding=encoding)[2]


@each_encoding
def test_the_limit_is_exact(encoding):
    data = WRITERS[encoding](BODY.ljust(1000))
    assert read(data, encoding=encoding, max_body_bytes=1000) == read(BODY)
    status, _, message = refusal(data, encoding=encoding, max_body_bytes=999)
    assert (status, "once decompressed" in message) == (413, True)


@each_encoding
@pytest.mark.parametrize("frames", [1, 1000])
def test_a_bomb_is_stopped_at_the_limit(encoding, frames):
    bomb = WRITERS[encoding](b" " * (65 * MIB if frames == 1 else MIB)) * frames
    tracemalloc.start()
    try:
        with pytest.raises(RequestError) as raised:
            unpacked(bomb, encoding, max_body_bytes=16 * MIB)
        assert raised.value.status == 413
        assert tracemalloc.get_traced_memory()[1] < 24 * MIB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_a_compression_that_is_not_read_is_named(compress):
    assert "bzip2, xz" in refusal(compress(b"label,score\n1,0.9\n0,0.1\n"), "text/csv")[2]
