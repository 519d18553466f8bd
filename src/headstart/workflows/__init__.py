"""What the commands do: files in, files out, and a result for the command line to print.

`table` reads her file into columns and labels, `models` fits on those, `review` picks the rows
that deserve a look, and `annotation` turns any block of rows into the columns that are added.
"""
