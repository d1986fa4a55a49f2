"""Tables, as bodies, files or frames.

A format is a module with one function, `read(upload, wanted, allowance)`, and a line in `upload.FORMATS`. It gives the
table's column names to `wanted.choose`, and returns the chosen columns. Their cells are typed (`series`), written
(`written`) or JSON's (`values`). `parts` puts tables end to end, `join` side by side, and `assembly` makes the request.
"""
