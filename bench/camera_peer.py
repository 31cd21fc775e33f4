"""What a student would write with OpenCV alone: detection, calibrateCamera and hand-eye."""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation


def main(folder):
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    board = cv2.aruco.CharucoBoard((5, 5), 0.018, 0.0126, dictionary)
    detector, points, pixels, poses = cv2.aruco.CharucoDetector(board), [], [], []
    with (folder / "postures.csv").open() as file:
        for name, *numbers in [*csv.reader(file)][1:]:
            grey = cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE)
            corners, ids, *_ = detector.detectBoard(grey)
            if ids is not None and len(ids) >= 8:
                points.append(board.getChessboardCorners()[ids.ravel()])
                pixels.append(corners.reshape(-1, 2))
                poses.append(np.array(numbers[:7], float))
    *_, turns, shifts = cv2.calibrateCamera(points, pixels, grey.shape[::-1], None, None)
    inverse = Rotation.from_quat(np.array(poses)[:, 3:]).inv()
    places = -inverse.apply(np.array(poses)[:, :3])
    if hand_eye := getattr(cv2, "calibrateHandEye", None):  # Not every build has it.
        print(hand_eye([*inverse.as_matrix()], [*places], turns, shifts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
