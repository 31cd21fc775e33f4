"""One error model and one solver, under calibration and diagnosis."""
