"""Findings, notes and reasons: a code and its fields, put into words here and nowhere else.

The other modules of this package hold a template for each code, as for `str.format`. A field's
format may also be one of these:

    {e:mm} {e:deg} {e:ms}   an amount with its unit
    {e:mm.1}                its number alone, with so many decimals
    {e:pose}                a distance and, if there is one, an angle
    {n:#row}                1 row, 2 rows
    {x:and} {x:and3}        a, b and c, cut short after so many
    {x:list} {x:list40}     'a', 'b', 'c', likewise
    {x:join; }              the items with that between them
    {x:lower}               a sentence that goes on from another
    {x:?this|that}          this if the field is true, and else that, which may be left out

A name such as {@origin}, or {@Origin} at the start of a sentence, is no field but a word of
`instruments`. It is mocap's until `worded` gives another's. Most sentences need no such word, and
those about clocks and streams of frames, which only mocap has, say mocap outright.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields as fields_of
from dataclasses import is_dataclass, replace
from string import Formatter
from typing import Any, TypeVar

from nino_pose_verify.errors import listing
from nino_pose_verify.remarks import camera, causes, changes, files, fits, inputs, status, verdict
from nino_pose_verify.remarks.instruments import Instrument, words_for
from nino_pose_verify.wording import DEG, MM, MS, counted, joined

TEMPLATES = {
    code: template
    for module in (verdict, causes, changes, fits, inputs, files, camera, status)
    for code, template in module.TEMPLATES.items()
} | {"together": "{parts:join }"}
_UNITS = {unit.name: unit for unit in (MM, DEG, MS)}

Said = TypeVar("Said")


class Remark(str):
    """Results give it to users as text. Code goes by ``code`` and ``fields``, never the words."""

    code: str
    fields: Mapping[str, Any]


def remark(code: str, /, **fields: Any) -> Remark:
    """Return a remark. Its fields are in metres, radians and seconds, and may be other remarks."""
    return _remark(code, fields, "mocap")


def worded(said: Said, instrument: Instrument) -> Said:
    """Return a remark, or a result that holds some, in the words that suit an instrument.

    Each is filled in anew from its template, so that users' own text stays as it is.
    """
    return said if instrument == "mocap" else _worded(said, instrument)


def together(*parts: str) -> Remark:
    """Return the parts that are not empty, one after the other."""
    return remark("together", parts=tuple(filter(None, parts)))


def within(said: Any) -> Iterator[Remark]:
    """Yield every remark in one or in a sequence, and those that they are made of."""
    if isinstance(said, Remark):
        yield said
        yield from within([*said.fields.values()])
    elif isinstance(said, list | tuple):
        for each in said:
            yield from within(each)


def _remark(code: str, fields: Mapping[str, Any], instrument: Instrument) -> Remark:
    said = Remark(_filled(TEMPLATES[code], {**words_for(instrument), **fields}))
    said.code, said.fields = code, fields
    return said


def _worded(value: Any, instrument: Instrument) -> Any:
    """What holds no remark is returned itself, and not copied."""

    def changed(parts: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
        return {key: new for key, old in parts if (new := _worded(old, instrument)) is not old}

    if isinstance(value, Remark):
        return _remark(value.code, {**value.fields, **changed(value.fields.items())}, instrument)
    if type(value) in (list, tuple) and (items := changed(enumerate(value))):
        return type(value)(items.get(i, each) for i, each in enumerate(value))
    if is_dataclass(value) and not isinstance(value, type):
        parts = changed((each.name, getattr(value, each.name)) for each in fields_of(value))
        return replace(value, **parts) if parts else value
    return value


def _filled(template: str, fields: Mapping[str, Any]) -> str:
    return "".join(
        text
        + (_shown(repr(fields[name]) if quoted else fields[name], spec, fields) if name else "")
        for text, name, spec, quoted in Formatter().parse(template)
    )


def _shown(value: Any, spec: str | None, fields: Mapping[str, Any]) -> str:
    if not (found := _FORMAT.fullmatch(spec or "")):
        return format(value, spec or "")
    kind, rest = found.groups()
    if kind == "?":
        return _filled(rest.partition("|")[0 if value else 2], fields)
    if unit := _UNITS.get(kind):
        return unit.fixed(value, int(rest[1:])) if rest else unit.amount(value)
    return _FORMATS[kind](value, rest)


def _pose(sizes: Any, _: str) -> str:
    return " and ".join(
        u.amount(v) for u, v in zip((MM, DEG), sizes, strict=False) if v is not None
    )


_FORMATS: dict[str, Callable[[Any, str], str]] = {
    "pose": _pose,
    "#": counted,
    "and": lambda items, most: joined(items, int(most) if most else None),
    "list": lambda names, most: listing(names, int(most)) if most else listing(names),
    "join": lambda items, between: between.join(items),
    "lower": lambda text, _: text[:1].lower() + text[1:],
}
_FORMAT = re.compile(f"({'|'.join(map(re.escape, ('?', *_UNITS, *_FORMATS)))})(.*)")
