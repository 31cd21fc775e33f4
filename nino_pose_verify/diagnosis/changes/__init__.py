"""Whether a robot has changed from one run to the next, where, and by which joint."""
