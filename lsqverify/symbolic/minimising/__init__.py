"""From an objective and its constraints to a proved minimiser."""
