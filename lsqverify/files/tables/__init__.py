"""Each file format, opened as a table of named columns."""
