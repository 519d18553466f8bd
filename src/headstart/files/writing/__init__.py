"""Writing a table again with added columns, in its own format or another."""
