"""Tables as bodies.

A format is a module with one function, `read(upload, wanted, allowance)`, and a line in `reading.TABLE_FORMATS`. It
gives the table's column names to `wanted.choose`, and returns the chosen columns. Only those modules import polars.
"""
