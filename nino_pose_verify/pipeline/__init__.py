"""From recordings to comparisons, live and from files alike."""
