"""Find the offset between the two clocks from the motion."""
