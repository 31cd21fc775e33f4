"""What each instrument and its parts are called, and the advice that suits it."""

from functools import cache
from typing import Literal

Instrument = Literal["mocap", "camera", "measurements"]

#: "Your measurements" is a plural, so no template has a verb that depends on ``instrument``.
_WORDS: dict[Instrument, dict[str, str]] = {
    "mocap": {
        "instrument": "mocap",
        "measured": "mocap's",
        "origin": "the mocap origin",
        "marker": "the marker",
        "to_see": "move the markers or a camera so that those poses are in view, and record again",
        "to_keep_still": (
            "keep the base still, or put a marker body on it, which 'nino-verify doctor' finds"
        ),
    },
    "camera": {
        "instrument": "the camera",
        "measured": "the camera's",
        "origin": "the origin of the camera's poses",
        "marker": "the gripper's board or camera",
        "to_see": "move the camera or the board so that it is seen there, and take new pictures",
        "to_keep_still": "keep the base still, or put a reference_board on it",
    },
    "measurements": {
        "instrument": "your measurements",
        "measured": "the measured",
        "origin": "the origin of your measurements",
        "marker": "the point that you measure",
        "to_see": "measure those postures too",
        "to_keep_still": "clamp the base, and measure again",
    },
}


@cache
def words_for(instrument: Instrument) -> dict[str, str]:
    """Return each word as ``@word``, and as ``@Word`` for the start of a sentence."""
    words = {f"@{name}": word for name, word in _WORDS[instrument].items()}
    return words | {f"@{name[1:].capitalize()}": w[0].upper() + w[1:] for name, w in words.items()}
