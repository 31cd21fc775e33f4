"""The checks of the acceptance procedure."""
