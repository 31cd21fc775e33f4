"""The one place where the bytes of a table, a model or a parameter file become text."""

import codecs
import logging

#: Tried in this order, after what a byte order mark names. Latin-1 takes any bytes, so the library
#: never gets as far as a statistical guess, which would depend on the detectors installed.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]

# The library takes an empty file for a failure, and would warn of replaced characters.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode_text(data: bytes) -> str:
    """Return the text of a file, or of its start. A character that is cut short is left out."""
    from bs4 import UnicodeDammit

    class Decoder(UnicodeDammit):
        # The library's strict decoding would reject the right encoding for a cut last character.
        def _to_unicode(self, data: bytes, encoding: str, errors: str = "strict") -> str:
            return codecs.getincrementaldecoder(encoding)(errors).decode(data)

    return Decoder(data, user_encodings=_ENCODINGS).unicode_markup or ""
