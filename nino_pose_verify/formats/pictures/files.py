"""A picture file as shades of grey."""

import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, UnidentifiedImageError

from nino_pose_verify.camera.shots import MOST_PIXELS, eight_bit, refuse_large
from nino_pose_verify.data.pictures import Pixels
from nino_pose_verify.errors import InputError

# Our own limit is lower, and has the remedy.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_grey(source: Path | IO[bytes], what: str) -> Pixels:
    """Return a picture file's shades as the sensor had them, whichever way up it was held."""
    try:
        with Image.open(source) as picture:
            refuse_large(what, *picture.size)
            picture.draft("L", picture.size)
            if picture.mode.startswith(("I", "F")):
                return eight_bit(np.asarray(picture))
            return np.asarray(picture.convert("L"))
    except Image.DecompressionBombError:
        raise InputError(
            f"{what} is far past the limit of {MOST_PIXELS // 10**6} megapixels. Check the file."
        ) from None
    except (OSError, SyntaxError, EOFError) as error:
        cause = "it is no picture" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(
            f"cannot read {what}: {getattr(error, 'strerror', None) or cause}. Copy it again, or "
            "save it as JPEG or PNG."
        ) from None
