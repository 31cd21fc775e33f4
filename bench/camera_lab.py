"""A small arm before a webcam, rendered with no maths of the package.

Poses are 4 by 4 matrices. The lens is OpenCV's, and the boards are laid out here anew.
"""

import csv
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

#: Each joint's place in the link before, its axis, and how far it swings either way.
JOINTS = [
    ((0, 0, 0.06), (0, 0, 1), 0.55),
    ((0.02, 0, 0.04), (0, 1, 0), 0.5),
    ((0, 0, 0.12), (0, 1, 0), 0.6),
    ((0.11, 0, 0.01), (1, 0, 0), 0.9),
    ((0.03, 0, 0), (0, 1, 0), 0.8),
    ((0.03, 0, 0), (0, 0, 1), 0.8),
]
TIP = (0.03, 0, 0)
NAMES = [f"j{i + 1}" for i in range(len(JOINTS))]


def pose(shift=(0, 0, 0), turn=(0, 0, 0)):
    X = np.eye(4)
    X[:3, :3], X[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), shift
    return X


def values(X):
    return [*map(float, X[:3, 3]), *map(float, Rotation.from_matrix(X[:3, :3]).as_quat())]


def looking(eye, target):
    """Return the optical frame of an upright camera."""
    z = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    x = np.cross(z, (0, 0, 1)) / np.linalg.norm(np.cross(z, (0, 0, 1)))
    X = pose(eye)
    X[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    return X


def urdf():
    links = ["world", *(f"link{i + 1}" for i in range(len(JOINTS))), "hand"]
    text = "".join(f'<link name="{name}"/>' for name in links)
    for i, (place, axis, _) in enumerate([*JOINTS, (TIP, (1, 0, 0), 0)]):
        kind = "revolute" if i < len(JOINTS) else "fixed"
        text += (
            f'<joint name="j{i + 1}" type="{kind}"><parent link="{links[i]}"/>'
            f'<child link="{links[i + 1]}"/><origin xyz="{" ".join(map(str, place))}"/>'
            f'<axis xyz="{" ".join(map(str, axis))}"/>'
            '<limit lower="-2" upper="2" effort="1" velocity="1"/></joint>'
        )
    return f'<robot name="bench_arm">{text}</robot>'


@dataclass
class Arm:
    """``flaws`` of 1 is an ordinary hobby arm, which is about 5 mm off."""

    flaws: float = 0.0
    seed: int = 0
    size: float = 1.0
    zeros: tuple = (0.0,) * len(JOINTS)

    def true(self, q, rng):
        own, X = np.random.default_rng([self.seed, 1]), np.eye(4)
        for (place, axis, _), angle, zero in zip(JOINTS, q, self.zeros, strict=True):
            shift, tilt = self.flaws * own.normal(0, [[0.0003], [0.002]], (2, 3))
            offset, gear, sag = self.flaws * own.normal(0, [0.008, 0.003, 0.004])
            play = self.flaws * rng.normal(0, 0.0007)
            angle = angle * (1 + gear) + zero + offset + play + abs(sag) * axis[1] * np.cos(angle)
            X = (
                X
                @ pose(self.size * np.array(place) + shift, tilt)
                @ pose(turn=angle * np.array(axis))
            )
        return X @ pose(self.size * np.array(TIP))


def reported(q):
    X = np.eye(4)
    for (place, axis, _), angle in zip(JOINTS, q, strict=True):
        X = X @ pose(place, angle * np.array(axis))
    return X @ pose(TIP)


@dataclass(frozen=True)
class Print:
    """A board on paper. Its frame is in its middle, with y up."""

    columns: int = 5
    rows: int = 5
    square_m: float = 0.018
    dictionary: str = "DICT_4X4_50"
    scale: float = 1.0
    bow_m: float = 0.0
    starts_white: bool = False

    def file(self, **more):
        keys = {"kind": "charuco" if self.dictionary else "chessboard"}
        keys |= {"columns": self.columns, "rows": self.rows, "square_m": self.square_m}
        if self.dictionary:
            keys |= {"marker_m": 0.7 * self.square_m, "dictionary": self.dictionary}
        return "".join(f"{key}: {value}\n" for key, value in (keys | more).items())

    @cached_property
    def paper(self):
        """With 120 texels a square, or 40 on a large board, and a white square all round."""
        side = 120 if self.columns * self.rows < 100 else 40
        shades, number = np.ones((self.rows + 2, self.columns + 2, side, side), np.float32), 0
        for row, column in np.ndindex(self.rows, self.columns):
            if (row + column) % 2 == self.starts_white:
                shades[row + 1, column + 1] = 0
            elif self.dictionary:
                known = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, self.dictionary))
                draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker
                inner = slice(side * 3 // 20, side * 17 // 20)
                shades[row + 1, column + 1, inner, inner] = (
                    draw(known, number, side * 7 // 10) / 255
                )
                number += 1
        whole = shades.swapaxes(1, 2).reshape((self.rows + 2) * side, -1)
        return 0.04 + 0.76 * cv2.GaussianBlur(whole, (0, 0), side / 120), side


@dataclass
class Webcam:
    seed: int = 0
    size: tuple = (1280, 720)
    #: What real pictures have beyond the noise of their sensor: each is warped by this much.
    ripple_px: float = 0.08

    @cached_property
    def lens(self):
        rng, (width, height) = np.random.default_rng([self.seed, 2]), self.size
        focal = width * rng.uniform(0.68, 0.85)
        cx, cy = np.array([width, height]) / 2 + rng.normal(0, 0.01 * width, 2)
        K = np.array([[focal, 0, cx], [0, focal * rng.normal(1, 0.0005), cy], [0, 0, 1]])
        return K, rng.normal(0, [0.08, 0.08, 0.0007, 0.0007, 0.02])

    @cached_property
    def rays(self):
        """Each pixel's, from those of every fourth."""
        u, v = (np.arange(0, n, 4) + 1.5 for n in self.size)
        pixels = np.stack(np.meshgrid(u, v), axis=-1)
        rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), *self.lens).reshape(pixels.shape)
        return cv2.resize(rays.astype(np.float32), self.size, interpolation=cv2.INTER_LINEAR)

    def pixels(self, X_CB, points):
        p = points @ X_CB[:3, :3].T + X_CB[:3, 3]
        K, _ = self.lens
        return p[:, :2] / np.maximum(p[:, 2:], 0.01) * K[0, 0] + K[:2, 2]

    def picture(self, boards, rng, focus=1.0, smear_px=0):
        """Return a picture of (print, X_CB) pairs, the nearest last."""
        linear = np.full(self.size[::-1], 0.2, np.float32)
        for board, X_CB in boards:
            half = (np.array([board.columns, board.rows]) / 2 + 1) * board.square_m
            outline = np.array([[x * half[0], y * half[1], 0] for x in (-1, 1) for y in (-1, 1)])
            seen, X_BC = self.pixels(X_CB, outline), np.linalg.inv(X_CB).astype(np.float32)
            low, high = np.clip([seen.min(0) - 40, seen.max(0) + 40], 0, self.size).astype(int)
            if np.any(high <= low) or X_BC[2, 3] <= 0:
                continue
            part = np.s_[low[1] : high[1], low[0] : high[0]]
            ripple = rng.normal(0, self.ripple_px / self.lens[0][0, 0], (8, 8, 2)).astype(
                np.float32
            )
            rays = self.rays[part] / np.float32(focus)
            rays = rays + cv2.resize(ripple, rays.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            along, height = rays @ X_BC[:3, :2].T + X_BC[:3, 2], np.float32(0)
            for _ in range(2):
                reach = (X_BC[2, 3] - height) / np.maximum(-along[..., 2], np.float32(1e-6))
                x, y = (X_BC[i, 3] + reach * along[..., i] for i in (0, 1))
                height = np.float32(board.bow_m) * (
                    np.minimum((x / np.float32(half[0] - board.square_m)) ** 2, 2)
                    - np.float32(1 / 3)
                )
            paper, side = board.paper
            per_m = side / board.square_m / board.scale
            u, v = x * per_m + paper.shape[1] / 2 - 0.5, paper.shape[0] / 2 - 0.5 - y * per_m
            own = np.ascontiguousarray(linear[part])
            cv2.remap(
                paper, np.float32(u), np.float32(v), cv2.INTER_LINEAR, own, cv2.BORDER_TRANSPARENT
            )
            linear[part] = cv2.GaussianBlur(own, (0, 0), 0.8)
        if smear_px:
            linear = cv2.blur(linear, (smear_px, 1))
        noise = np.roll(self._noise, rng.integers(self._noise.size)).reshape(linear.shape)
        return cv2.add(255 * cv2.pow(linear, 1 / 2.2), noise, dtype=cv2.CV_8U)

    @cached_property
    def _noise(self):
        return np.random.default_rng(0).normal(0, 2.5, np.prod(self.size)).astype(np.float32)


SHEET = Print(7, 5, 0.026, "DICT_5X5_50")


@dataclass
class Lab:
    """The camera is half a metre from the hand, or on it."""

    arm: Arm = field(default_factory=Arm)
    camera: Webcam = field(default_factory=Webcam)
    board: Print = field(default_factory=Print)
    sheet: Print | None = None
    on_gripper: bool = False
    tilts_deg: tuple = (15, 50)

    @property
    def X_WC(self):
        return looking((0.58, 0.06, 0.5), (0.2, 0.03, 0.12))

    @property
    def X_WS(self):
        """The sheet on the table, or the board that a camera on the gripper looks at."""
        if self.on_gripper:
            return pose((0.6, 0, 0.2), (0, -np.pi / 2, 0)) @ pose(turn=(0, 0, -np.pi / 2))
        return pose((0.17, 0.1, 0))

    @property
    def X_GB(self):
        """The board on the hand, or the camera."""
        if self.on_gripper:
            return looking((0.01, 0, 0.03), (1, 0, 0.03))
        return pose((0.02, 0, 0.04), (0, 0.9, 0)) @ pose(turn=(0, 0, np.pi / 2))

    def seen_from(self, X_WG):
        """Return X_CB."""
        X_WB = X_WG @ self.X_GB
        return (
            np.linalg.inv(X_WB) @ self.X_WS if self.on_gripper else np.linalg.inv(self.X_WC) @ X_WB
        )

    def postures(self, count, rng):
        """Return joint positions in which the board is in view and tilted."""
        found, size = [], np.array(self.camera.size)
        while len(found) < count:
            q = rng.uniform(-1, 1, len(JOINTS)) * [swing for *_, swing in JOINTS]
            X_CB = self.seen_from(reported(q))
            p = X_CB[:3, 3]
            tilt_deg = np.degrees(np.arccos(-X_CB[:3, 2] @ p / np.linalg.norm(p)))
            outline = np.array([[x, y, 0] for x in (-1, 1) for y in (-1, 1)]) * self.board.square_m
            pixels = self.camera.pixels(
                X_CB, outline * [self.board.columns, self.board.rows, 0] / 2
            )
            in_view = np.all((pixels > 0.04 * size) & (pixels < 0.96 * size))
            found += [q] * bool(in_view and self.tilts_deg[0] < tilt_deg < self.tilts_deg[1])
        return found

    def picture(self, X_WG, rng, **how):
        sheet = [(self.sheet, np.linalg.inv(self.X_WC) @ self.X_WS)] if self.sheet else []
        return self.camera.picture([*sheet, (self.board, self.seen_from(X_WG))], rng, **how)

    def record(self, folder, count, seed, how=lambda row: {}, **board_keys):
        """Write pictures, their table and the other files. Return the true and reported X_WG."""
        rng, folder = np.random.default_rng([self.arm.seed, seed]), Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        rows, pairs = [], []
        for row, q in enumerate(self.postures(count, rng)):
            pairs.append((self.arm.true(q, rng), reported(q)))
            picture = self.picture(pairs[-1][0], rng, **how(row))
            cv2.imwrite(str(folder / f"{row:02}.jpg"), picture, [cv2.IMWRITE_JPEG_QUALITY, 88])
            rows.append([f"{row:02}.jpg", *values(pairs[-1][1]), *map(float, q)])
        header = ["image", *(f"robot_{a}_m" for a in "xyz"), *(f"robot_q{a}" for a in "xyzw")]
        with (folder / "postures.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header + [f"{name}_rad" for name in NAMES], *rows])
        (folder / "board.yaml").write_text(self.board.file(**board_keys))
        if self.sheet:
            (folder / "reference_board.yaml").write_text(self.sheet.file(**board_keys))
        (folder / "robot.urdf").write_text(urdf())
        return np.array(pairs).swapaxes(0, 1)


def drawn_lab(seed, flaws, **more):
    """Return a lab whose print is a little off in size, and bowed."""
    rng = np.random.default_rng([seed, 3])
    scale = rng.normal(1, 0.0015)
    board = Print(scale=scale, bow_m=rng.normal(0, 0.0002))
    return Lab(Arm(flaws, seed), Webcam(seed), board, replace(SHEET, scale=scale), **more)
