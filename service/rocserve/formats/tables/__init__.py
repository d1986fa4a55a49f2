"""Reading of tables, from bodies, files or frames.

A format is a module with one function, `read(upload, wanted, budget)`, and an entry in `upload.FORMATS`. It passes the
table's column names to `wanted.choose`, and returns the chosen columns, converted by `series` (typed cells), `written`
(text) or `values` (JSON). `parts` concatenates tables, `join` joins them, and `assembly` builds the request.
"""
