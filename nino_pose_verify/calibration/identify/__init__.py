"""Fit a robot's own flaws, prove the gain, and make a corrected model of them."""
