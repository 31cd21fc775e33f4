"""Faults in where the poses come from, which no fit of the error model describes."""
