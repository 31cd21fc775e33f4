"""The XML of a robot model, taken as leniently as ROS takes it."""

import contextlib
import re
from xml.etree import ElementTree
from xml.parsers import expat

from nino_pose_verify.errors import InputError

MAX_BYTES = 20_000_000
MAX_ELEMENTS = 500_000
MAX_NESTING = 100

_QUOTED = r""""[^"]*"|'[^']*'"""
_MARKUP = re.compile(
    r"<!--(?P<comment>.*?)(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|(?P<declaration><\?xml\s[^<>]*>)"
    rf"""|(?P<tag><[^\W\d](?:{_QUOTED}|[^<>"'])*>?)|&(?:#x?\w+;|amp;|lt;|gt;|quot;|apos;)?""",
    re.DOTALL,
)
_BARE_AMPERSAND = re.compile(r"&(?!#x?\w+;|amp;|lt;|gt;|quot;|apos;)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def well_formed(text: str) -> str:
    """Mend the slips that ROS's parser passes over. Valid XML stays as it is.

    They are ``--`` in a comment, a bare ``&``, ``<`` in a value, attributes without a space
    between them, control characters, a misplaced declaration, and text after the robot.
    """
    with contextlib.suppress(expat.ExpatError):
        _parser(text).Parse(text.lstrip(), True)
        return text
    start, end, _ = _MARKUP.sub(_mended, _CONTROL.sub(" ", text)).rpartition("</robot>")
    return start + end if end else text


def _mended(markup: re.Match[str]) -> str:
    def value(quoted: re.Match[str]) -> str:
        space = " " * quoted.string[quoted.end() : quoted.end() + 1].isalpha()
        return _BARE_AMPERSAND.sub("&amp;", quoted[0]).replace("<", "&lt;") + space

    if markup["comment"] is not None:
        return f"<!--{re.sub('-(?=-|$)', '=', markup['comment'])}-->"
    if markup["tag"]:
        return re.sub(_QUOTED, value, markup["tag"])
    return "" if markup["declaration"] else "&amp;" if markup[0] == "&" else markup[0]


def parse_xml(
    text: str, starts: dict[ElementTree.Element, int] | None = None
) -> ElementTree.Element:
    """Return the root element. Refuses entities, and documents that are too large or deep.

    ``starts`` is filled with the byte at which each element begins, in UTF-8 and counted from the
    first that is no white space.
    """
    builder, parser = ElementTree.TreeBuilder(), _parser(text)
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_NESTING:
            raise InputError(f"the XML is nested deeper than the limit of {MAX_NESTING}.")
        element = builder.start(tag, attributes)
        if starts is not None:
            starts[element] = parser.CurrentByteIndex

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(f"the model is not valid XML: {error}.") from None
    return builder.close()


def _parser(text: str) -> expat.XMLParserType:
    def refuse_entity(name: str, *_: object) -> None:
        raise InputError(f"XML entities are not read. Write the value of {name!r} in its place.")

    if len(text) > MAX_BYTES:
        raise InputError(f"the model is larger than {MAX_BYTES // 10**6} MB, the limit.")
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise InputError(f"the XML has more than {MAX_ELEMENTS} elements, the limit.")
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entity
    return parser
