"""Plain types: recordings, comparisons and results."""
