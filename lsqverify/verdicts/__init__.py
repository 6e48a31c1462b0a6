"""Judge an answer against the reference."""
