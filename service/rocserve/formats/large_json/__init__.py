"""Large JSON bodies, read without a Python object per number.

`document` walks the few keys, `pieces` cuts each array into pieces, and `columns` has them read and joins them. The
quick readers (`digits`, `numbers`, `names`) may decline any piece; orjson then reads it, or says what is wrong
with it. So they need only be sure of what they accept.
"""
