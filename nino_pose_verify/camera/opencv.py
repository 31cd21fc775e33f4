"""The few calls whose names differ between OpenCV 4.5 and 5, and the message if it is missing."""

from typing import Any

import numpy as np

from nino_pose_verify.data.pictures import Pixels
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import Floats, Ints

#: Each family's largest dictionary begins with the markers of its smaller ones.
FAMILIES = {
    **{f"DICT_{n}X{n}_1000": 1000 for n in (4, 5, 6, 7)},
    "DICT_ARUCO_ORIGINAL": 1024,
    "DICT_APRILTAG_16H5": 30,
    "DICT_APRILTAG_25H9": 35,
    "DICT_APRILTAG_36H10": 2320,
    "DICT_APRILTAG_36H11": 587,
}
#: How many markers each has.
DICTIONARIES = {f"DICT_{n}X{n}_{k}": k for n in (4, 5, 6, 7) for k in (50, 100, 250)} | FAMILIES
#: With these, markers of two pixels a cell are still read. A false one lies on no board.
_FOR_SMALL_MARKERS = {
    "minMarkerDistanceRate": 0.03,
    "minMarkerPerimeterRate": 0.015,
    "perspectiveRemovePixelPerCell": 8,
    "perspectiveRemoveIgnoredMarginPerCell": 0.3,
    "polygonalApproxAccuracyRate": 0.06,
}


def opencv() -> Any:
    """Return the module ``cv2``. Raises `InputError` without it."""
    try:
        import cv2
        import cv2.aruco
    except ImportError as error:
        raise InputError(
            f"boards and pictures need OpenCV with its aruco module ({error}). With ROS, run: "
            "sudo apt install python3-opencv. In a virtual environment, run: "
            "pip install opencv-python-headless"
        ) from None
    return cv2


def find_markers(grey: Pixels, dictionary: str) -> tuple[Ints, Floats]:
    """Return the ids (k,) and the corners (k, 4, 2) of the markers in a picture."""
    aruco = opencv().aruco
    # In 4.6 the class can be made, and then crashes the process.
    parameters = (getattr(aruco, "DetectorParameters_create", None) or aruco.DetectorParameters)()
    for name, value in _FOR_SMALL_MARKERS.items():
        setattr(parameters, name, value)
    if hasattr(aruco, "ArucoDetector"):
        detector = aruco.ArucoDetector(_dictionary(dictionary), parameters)
        corners, ids, _ = detector.detectMarkers(grey)
    else:
        corners, ids, _ = aruco.detectMarkers(grey, _dictionary(dictionary), parameters=parameters)
    found = np.ravel([] if ids is None else ids).astype(np.int64)
    return found, np.array(corners, dtype=np.float64).reshape(-1, 4, 2)


def marker_cells(dictionary: str, number: int) -> Pixels:
    """Return a marker with its border, as one pixel a cell."""
    aruco, known = opencv().aruco, _dictionary(dictionary)
    draw = getattr(aruco, "generateImageMarker", None) or aruco.drawMarker
    return np.asarray(draw(known, number, known.markerSize + 2))


def _dictionary(name: str) -> Any:
    aruco = opencv().aruco
    return aruco.getPredefinedDictionary(getattr(aruco, name))
