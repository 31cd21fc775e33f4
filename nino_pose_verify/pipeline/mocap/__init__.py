"""The mocap side: which body, and which of its frames hold a measurement."""
