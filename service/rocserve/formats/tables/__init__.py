"""Reading of tables, from bodies, files or frames.

A format is a module with one function, `read(upload, selection)`, and an entry in `upload.FORMATS`. It passes the
table's column names to `selection.choose`, and returns the chosen columns, converted by `series` (typed cells),
`written` (text) or `values` (JSON). `table` concatenates a table's parts, `join` joins two tables, and `assembly`
builds the request.
"""
