"""What the cells of a column are worth."""
