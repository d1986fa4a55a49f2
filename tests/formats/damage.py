"""Reads damaged copies of a binary table. It is a process of its own, since a fault in polars can end the process.

python -m tests.formats.damage WRITER COPIES [SEED]
"""

import faulthandler
import json
import random
import sys
from collections import Counter

import psutil

from rocserve.refusal import Refusal
from tests.formats.binary_tables import EVERY_COLUMN, EVERY_TYPE, WRITERS
from tests.formats.helpers import parse

# Lengths that are huge, negative or just too long: plain, and as Thrift's and Parquet's varints.
EXTREMES = [b"\xff" * 4, b"\xff\xff\xff\x7f", b"\x7f", b"\xff" * 7 + b"\x7f", b"\xfe\xff\xff\xff\x0f", bytes(8)]
EXTREMES += [b"\x80" * 5 + b"\x10", b"\x80" * 7 + b"\x01", b"\x00\x00\x00\x00\x00\x01\x00\x00"]


def damaged(body, rng):
    copy = bytearray(body)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(body))
        new = rng.choice([rng.choice(EXTREMES), rng.randbytes(1), bytes([copy[at] ^ 1 << rng.randrange(8)])])
        copy[at : at + len(new)] = new
    return bytes(copy)


def main(writer, copies, seed="0"):
    content_type, write = WRITERS[writer]
    body, statuses = write(EVERY_TYPE), Counter()
    for copy in range(int(copies)):
        print(f"copy {copy}", file=sys.stderr)
        faulthandler.dump_traceback_later(30, exit=True)
        try:
            parse(damaged(body, random.Random(f"{seed} {copy}")), content_type, EVERY_COLUMN, max_body_bytes=2**24)
            statuses[200] += 1
        except Refusal as refusal:
            statuses[refusal.status] += 1
    print(json.dumps({"statuses": statuses, "megabytes": psutil.Process().memory_info().rss >> 20}))


if __name__ == "__main__":
    main(*sys.argv[1:])
