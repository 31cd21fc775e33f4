"""Files of loose markers, and the rigid body that three or more of them make."""

import sys
import warnings

import numpy as np
import pytest
from scenarios import codes
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError, Settings, calibrate, verify
from nino_pose_verify.formats.inputs import input_chunks

NAMES = ["a", "b b", "c", "d"]
SHAPE_M = np.array([[0.06, 0, 0], [0, 0.05, 0], [-0.04, -0.01, 0.01], [-0.02, -0.04, 0.05]])
T = np.arange(600) / 50
TURNS = Rotation.from_rotvec(0.7 * np.sin(np.outer(T, [0.9, 1.3, 1.7])))
PATH_M = [0.4, 0.1, 0.3] + 0.15 * np.sin(np.outer(T, [1.1, 0.7, 1.9]))
LIMITS = Settings(position_tolerance_m=0.002, orientation_tolerance_deg=1, judged_claim="motion")


def markers_mm(seed=0, knocked=1, by_m=(0, 0, 0), from_row=0):
    shapes = np.tile(SHAPE_M, (len(T), 1, 1))
    shapes[from_row:, knocked] += by_m
    points = PATH_M[:, None] + np.einsum("nij,nkj->nki", TURNS.as_matrix(), shapes)
    return np.round(1000 * points + np.random.default_rng(seed).normal(0, 0.05, points.shape), 3)


def lines(points, delimiter="\t", first=1, lost="", typed=()):
    for i, frame in enumerate(points):
        cells = [
            c for p in frame for c in (*([lost] * 3 if np.isnan(p[0]) else map(str, p)), *typed)
        ]
        yield delimiter.join(cells if first is None else [str(i + first), f"{T[i]:.3f}", *cells])


def trc(points):
    head = (
        "PathFileType\t4\t(X/Y/Z)\ta.trc\nDataRate\tCameraRate\tUnits\n50\t50\tmm\nFrame#\tTime\t"
    )
    head += (
        "\t\t\t".join(NAMES) + "\n\t\t" + "\t".join(f"{a}{i}" for i in range(1, 5) for a in "XYZ")
    )
    return "\n".join([head, "", *lines(points), ""])


def qualisys(points, *, header=False, typed=(), **how):
    head = [
        "NO_OF_FRAMES\t600",
        "FREQUENCY\t50",
        "DATA_INCLUDED\t3D",
        "\t".join(["MARKER_NAMES", *NAMES]),
    ]
    head += ["TRAJECTORY_TYPES" + "\tMeasured" * 4]
    titles = (f"{name} {a}" for name in NAMES for a in [*"XYZ", "Type"][: 3 + len(typed)])
    head += ["\t".join(["Frame", "Time", *titles, ""])] * header
    return "\n".join([*head, *lines(points, typed=typed, **how), ""])


def motive(points):
    head = [
        "Format Version,1.23,Export Frame Rate,50,Length Units,Millimeters",
        "",
        ",Type" + ",Marker" * 12,
    ]
    head += [
        ",Name" + "".join(f",{name}" * 3 for name in NAMES),
        ",ID" + ",1" * 12,
        "," + ",Position" * 12,
    ]
    return "\n".join([*head, "Frame,Time (Seconds)" + ",X,Y,Z" * 4, *lines(points, ",", 0), ""])


def write_c3d(path, points):
    writer = pytest.importorskip("c3d").Writer(point_rate=50)
    for frame in points:
        residuals = np.where(np.isnan(frame[:, :1]), -1.0, 0.0)
        writer.add_frames(
            [(np.hstack([np.nan_to_num(frame), residuals, residuals * 0]), np.empty((0, 0)))]
        )
    writer.set_point_labels(NAMES)
    with path.open("wb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        writer.write(file)


FORMATS = {
    "trc": trc,
    "qualisys": lambda points: qualisys(points, first=None, lost="0.000"),
    "qualisys with times": lambda points: qualisys(points, lost="NULL"),
    "qualisys with types": lambda points: qualisys(points, typed=["Measured"]),
    "qualisys with a header": lambda points: qualisys(points, header=True, typed=["Measured"]),
    "motive": motive,
    "c3d": None,
}


def written(folder, points, kind="trc"):
    path = folder / "markers"
    path.write_text(FORMATS[kind](points)) if FORMATS[kind] else write_c3d(path, points)
    return path


def body(path, name):
    (recording,) = input_chunks(path, Settings(mocap_body=name), robot=False)
    return next(each for each in recording.streams if each.body == name), recording


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_markers_and_their_body(tmp_path, kind):
    points = markers_mm()
    points[20:30, 1] = points[25:40, 3] = np.nan
    path = written(tmp_path, points, kind)
    marker, _ = body(path, "b b")
    assert (marker.units, marker.stamps_ns.tolist()) == (
        "mm",
        (np.arange(600) * 20_000_000).tolist(),
    )
    np.testing.assert_allclose(marker.position, points[:, 1], atol=1e-3)
    whole, _ = body(path, "+".join(NAMES))
    seen = np.isfinite(whole.position[:, 0])
    assert np.flatnonzero(~seen).tolist() == list(range(25, 30))
    centre_mm = 1000 * (PATH_M + TURNS.apply(SHAPE_M.mean(axis=0)))
    assert np.abs(whole.position - centre_mm)[seen].max() < 0.3
    mount = TURNS[seen].inv() * Rotation.from_quat(whole.quaternion[seen])
    assert np.degrees((mount * mount.mean().inv()).magnitude().max()) < 0.5


def test_a_cut_c3d_file_gives_its_start_and_a_missing_library_its_remedy(tmp_path, monkeypatch):
    path = written(tmp_path, markers_mm(), "c3d")
    path.write_bytes(path.read_bytes()[:-20_000])
    marker, recording = body(path, "a")
    assert f"ends after {len(marker)} of its 600 frames" in recording.damage[0]
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(InputError, match="damaged C3D"):
        body(path, "a")
    monkeypatch.setitem(sys.modules, "c3d", None)
    with pytest.raises(InputError, match=r"'c3d'.*pip install"):
        body(path, "a")


def test_a_c3d_file_is_read_past_the_frames_that_it_can_count(tmp_path):
    path = written(tmp_path, markers_mm(), "c3d")
    data = path.read_bytes()
    path.write_bytes(data + data[-600 * 64 :] * 60)
    assert len(body(path, "a")[0]) == 61 * 600


@pytest.mark.parametrize(
    ("name", "words"),
    [("a+c", "three or more"), ("a+a+c", "three or more"), ("a+c+e", "no body 'e'")],
)
def test_a_body_needs_three_markers(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        body(written(tmp_path, markers_mm()), name)


def test_markers_on_a_line_are_refused(tmp_path):
    points = markers_mm()
    points[:, 3] = (points[:, 0] + points[:, 2]) / 2
    with pytest.raises(InputError, match="one line"):
        body(written(tmp_path, points), "a+c+d")


def calibrated(folder, name):
    np.savetxt(folder / "robot.tum", np.column_stack([T, PATH_M, TURNS.as_quat()])[1:])
    mocap = written(folder, markers_mm(seed=1))
    return calibrate(folder / "robot.tum", LIMITS.replace(mocap_body=name), mocap=mocap).settings


@pytest.mark.parametrize("from_row", [0, 250], ids=["since the calibration", "during the run"])
@pytest.mark.parametrize(("name", "verdict"), [("a+b b+c+d", "pass"), ("a+b b+c", "inconclusive")])
def test_a_knocked_marker_is_named_and_fails_no_good_robot(tmp_path, name, verdict, from_row):
    settings = calibrated(tmp_path, name)
    good = verify(tmp_path / "robot.tum", settings, mocap=written(tmp_path, markers_mm()))
    assert good.verdict == "pass" and codes(good.notes) & {"markers_as_body", "marker_strays"} == {
        "markers_as_body"
    }
    knocked = written(tmp_path, markers_mm(by_m=(0.001, 0.008, 0.002), from_row=from_row))
    result = verify(tmp_path / "robot.tum", settings, mocap=knocked)
    assert result.verdict == verdict
    assert (
        f"The marker 'b b' has moved on the body since the calibration: in {600 - from_row} of"
        in " ".join(result.notes)
    )
