"""Model formulas, in the spellings of R and statsmodels. A formula is data, and is never run."""
