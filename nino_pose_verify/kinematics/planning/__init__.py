"""Motions for a robot to make: the test motion, and tours of postures."""
