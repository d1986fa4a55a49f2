"""Space-separated tables, such as TREC files and the output of R's `write.table`. They are converted to TSV."""

import csv

import numpy as np

from rocserve.formats.tables.header import Header, find_header, is_number
from rocserve.formats.tables.wanted import ColumnSelection
from rocserve.formats.upload import Upload

_SAMPLED_BYTES = 2**16
_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE = b'\t\n\r "'


def is_space_separated(text: bytes, header: Header, upload: Upload, wanted: ColumnSelection) -> bool:
    """Whether spaces separate the cells, given the best `header` under the usual separators."""
    found = wanted.count_among(header.names)
    if wanted.are_among(header.names) or not header.names or b" " not in text[:_SAMPLED_BYTES]:
        return False
    sample = spaces_to_tabs(text[:_SAMPLED_BYTES])
    if not sample.strip(b'\t\r\n,;|"'):
        return False
    spaced = find_header(sample, upload, wanted, "\t")
    row = next(filter(None, sample[spaced.end :].splitlines()), b"").decode(errors="replace")
    cells = next(csv.reader([row], delimiter="\t"), [])
    # R leaves out the name of a first column that holds row names.
    if len(spaced.names) < 2 or len(cells) - len(spaced.names) not in (0, 1):
        return False
    if len(header.names) > 1 and any(header.separator in name for name in spaced.names):
        return False
    if wanted.count_among(spaced.names) > found:
        return True
    # No requested name settles the question, so a single column of text, such as people's names, is not split.
    return not found and len(header.names) == 1 and any(map(is_number, cells))


def spaces_to_tabs(text: bytes) -> bytes:
    """The text with one tab for each run of spaces and tabs between cells. Those within quotes stay."""
    codes = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    is_blank = (codes == _SPACE) | (codes == _TAB)
    if _QUOTE in text:
        is_blank &= ~np.logical_xor.accumulate(codes == _QUOTE)
    is_end = (codes == _NEWLINE) | (codes == _RETURN)
    # Only the last blank of a run is kept, and not even that at either end of a line.
    keep = ~(is_blank & np.roll(is_blank | is_end, -1))
    codes, is_blank, is_end = codes[keep], is_blank[keep], is_end[keep]
    codes[is_blank] = _TAB
    return bytes(codes[~(is_blank & np.roll(is_end, 1))][1:-1])
