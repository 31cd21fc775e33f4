"""A camera as the instrument: from pictures of a printed board to poses. C is its optical frame."""
