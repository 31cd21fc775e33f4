"""The errors that users see, and help with wording them."""

import contextlib
import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


class InputError(ValueError):
    """Input or settings that cannot be used. The message names the cause and the remedy."""


class WrongTypeError(InputError, TypeError):
    """An argument of the Python API that is of the wrong type."""

    def __init__(self, name: str, value: object, wanted: str) -> None:
        super().__init__(f"{name} must be {wanted}, and not {type(value).__name__} {value!r:.60}.")


class CannotFitError(Exception):
    """Readable data that cannot support a fit. The message says what to record instead."""


def naming_damage(damage: Sequence[str]) -> contextlib.AbstractContextManager[None]:
    """Begin any refusal with the damage found by then, which may well be its true cause."""
    return _beginning(lambda: f"{' '.join(damage)} Going by that, " if damage else "")


def naming(name: str) -> contextlib.AbstractContextManager[None]:
    """Put a name before a refusal, if there is one."""
    return _beginning(lambda: f"{name}: " if name else "")


@contextlib.contextmanager
def _beginning(words: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except (InputError, CannotFitError) as error:
        if not (start := words()):
            raise
        kind = InputError if isinstance(error, InputError) else CannotFitError
        raise kind(f"{start}{error}") from None


def for_each(items: Iterable[Item], action: Callable[[Item], object]) -> None:
    """Act on every item, and only then raise the first InputError, which so costs no other item."""
    errors = []
    for item in items:
        try:
            action(item)
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return `` (did you mean 'x'?)`` for the nearest known name, or nothing if none is near."""
    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""


def listing(names: Iterable[str], most: int = 12) -> str:
    """Return the names quoted and separated by commas, cut short after ``most`` of them."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest if quoted else "none"
