"""From the columns of a table to the rows of a model."""
