"""What ``--help`` and ``--help-all`` print."""

import argparse
import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

#: Texts begin in this column, which leaves room for --position-uncertainty-m METRES.
_COLUMN = 35
_LEAST_WIDTH, _MOST_WIDTH = 80, 100
_HELP_FLAGS = ("--help", "--help-all")


class Help(NamedTuple):
    """What a command's help says, beside the text of each argument."""

    about: str
    examples: dict[str, str]
    """What each is for, and what follows ``nino-verify`` in it."""
    common: str
    """The flags that ``--help`` lists, in order and parted by spaces."""
    ending: str = ""


def add_help(parser: argparse.ArgumentParser, page: Help, listed: Sequence[str] = ()) -> None:
    """Add ``--help`` and ``--help-all``. ``listed`` are lines to show in place of positionals."""

    class Show(argparse.Action):
        def __call__(self, *_: Any, **__: Any) -> None:
            print(_text(parser, page, listed, everything="--help-all" in self.option_strings))
            parser.exit()

    for flags, text in (
        (("-h", "--help"), "show examples, and the flags that most people need"),
        (("--help-all",), "show every flag"),
    ):
        parser.add_argument(*flags, action=Show, nargs=0, default=argparse.SUPPRESS, help=text)


def arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    """Return the arguments that have an effect on the command's work."""
    shown = (each for each in parser._actions if each.help != argparse.SUPPRESS)
    return [each for each in shown if not {*each.option_strings} & {*_HELP_FLAGS}]


def as_typed(parser: argparse.ArgumentParser, action: argparse.Action) -> str:
    """Return an argument with its values, as in ``--out DIR``."""
    flags = ", ".join(action.option_strings)
    values = parser._get_formatter()._format_args(action, action.dest.upper())
    values = re.sub(r"(\S+) \[\1 \.\.\.\]", r"\1...", values)
    return f"{flags} {values}".strip()


def usage(parser: argparse.ArgumentParser) -> str:
    """Return the command with its positionals, and the flags that it cannot do without."""
    needed = (each for each in arguments(parser) if each.required or not each.option_strings)
    in_order = sorted(needed, key=lambda each: bool(each.option_strings))
    return " ".join([parser.prog, *(as_typed(parser, each) for each in in_order)])


def meaning(action: argparse.Action) -> str:
    """Return an argument's text as people read it."""
    return (action.help or "").replace("%%", "%")


def entry(term: str, text: str, column: int = _COLUMN) -> str:
    """Return a term with its text beside it, or below it if the term is long."""
    head, indent = f"  {term}  ", " " * column
    body = _filled(text, indent)
    return f"{head.rstrip()}\n{body}" if len(head) > column else head.ljust(column) + body[column:]


def _text(
    parser: argparse.ArgumentParser, page: Help, listed: Sequence[str], *, everything: bool
) -> str:
    positionals = [each for each in arguments(parser) if not each.option_strings]
    listed = listed or [entry(str(each.metavar), meaning(each), 10) for each in positionals]
    examples = [f"  # {what}\n{_command(words)}" for what, words in page.examples.items()]
    flags = _all_flags(parser) if everything else _common_flags(parser, page.common.split())
    more = "" if everything else f"'{parser.prog} --help-all' lists every flag."
    parts = [
        f"usage: {parser.usage or usage(parser) + ' [flags]'}",
        _filled(page.about),
        "\n".join(listed),
        "\n".join(["examples:", *examples]),
        *flags,
        "\n".join(map(_filled, filter(None, (page.ending, more)))),
    ]
    return "\n\n".join(filter(None, parts))


def _common_flags(parser: argparse.ArgumentParser, flags: Sequence[str]) -> Iterator[str]:
    """Yield the flags with the first sentence of each one's text, and its default."""
    lines = ["flags:"]
    for flag in flags:
        action = parser._option_string_actions[flag]
        text, before, default = meaning(action).partition(" (default: ")
        first = re.split(r"\.(?: [A-Z]|$)", text)[0] if text[0].isupper() else text
        if not first[1].isupper():
            first = first[0].lower() + first[1:]
        lines.append(entry(as_typed(parser, action), first + before + default))
    yield "\n".join(lines)


def _all_flags(parser: argparse.ArgumentParser) -> Iterator[str]:
    for group in parser._action_groups:
        flags = [a for a in group._group_actions if a.option_strings]
        if lines := [
            entry(as_typed(parser, each), meaning(each))
            for each in flags
            if each.help != argparse.SUPPRESS
        ]:
            title = "flags" if group is parser._optionals else group.title
            about = [_filled(group.description, "  ")] if group.description else []
            yield "\n".join([f"{title}:", *about, *lines])


def _command(words: str) -> str:
    """Return a command that can be pasted, with its lines broken before flags if possible."""
    lines, room = ["  nino-verify"], _width() - len(" \\")
    for part in re.split(r" (?=--)", words):
        for piece in [part] if len(part) < room - 6 else part.split():
            if len(lines[-1]) + len(piece) >= room:
                lines.append(" " * 5)
            lines[-1] += f" {piece}"
    return " \\\n".join(lines)


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text,
        _width(),
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, _LEAST_WIDTH), _MOST_WIDTH)
