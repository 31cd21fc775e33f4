"""Numbers as the files of a robot model hold them."""


def number_text(value: float) -> str:
    """Return twelve decimals, less trailing zeros. A long chain then still agrees to 1e-9."""
    return f"{round(value, 12) + 0.0:.12f}".rstrip("0").rstrip(".")
