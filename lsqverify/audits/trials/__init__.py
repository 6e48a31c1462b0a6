"""Set a solver problems, judge its answers, and shrink its failures."""
