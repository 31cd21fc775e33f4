"""The exit statuses of commands, and of a launch that follows its verdict."""

from collections.abc import Iterable

EXIT_DONE, EXIT_FAIL, EXIT_BAD_INPUT, EXIT_INCONCLUSIVE = 0, 1, 2, 3
EXIT_STATUS = {"pass": EXIT_DONE, "fail": EXIT_FAIL, "inconclusive": EXIT_INCONCLUSIVE}
_FROM_BEST_TO_WORST = (EXIT_DONE, EXIT_INCONCLUSIVE, EXIT_BAD_INPUT, EXIT_FAIL)


def worst_status(verdicts: Iterable[str | None]) -> int:
    """Return the status for several verdicts. None stands for input that gave no verdict."""
    statuses = (EXIT_STATUS[each] if each else EXIT_BAD_INPUT for each in verdicts)
    return max(statuses, key=_FROM_BEST_TO_WORST.index)
