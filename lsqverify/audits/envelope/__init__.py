"""Where a solver is safe: the limits inside which it passes, and where each axis gives way."""
