"""Large JSON bodies, read without a Python object per number.

`document` parses the few keys, `pieces` cuts each array's text into pieces, and `columns` parses each into a chunk.
The fast paths (`digits`, `numbers`, `names`) may return None for any piece; orjson then parses it, or reports its
error. A fast path therefore only has to be correct on what it accepts.
"""
