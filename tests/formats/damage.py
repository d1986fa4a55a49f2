"""Damaged copies of a binary table."""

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
