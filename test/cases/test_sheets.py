"""Small files of spreadsheets, trackers and controllers, with the values that they hold."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest

from nino_pose_verify import InputError, Settings, verify
from nino_pose_verify.formats.inputs import input_chunks

FILES = Path(__file__).parent / "sheets"
POS = Settings(position_tolerance_m=0.005)
TOL = POS.replace(orientation_tolerance_deg=2)


def with_arm(case, settings=TOL):
    frames = {"gripper_frame": "tool", "reference_frame": "base"}
    return settings.replace(robot_model=FILES / case / "arm.urdf", max_gap_s=0.15, **frames)


@pytest.fixture(params=["as it is", "semicolons", "tabs in UTF-16", "a title"])
def saved(request, tmp_path):
    """Return a text file as another program would have saved it."""

    def save(name):
        if request.param == "as it is":
            return FILES / name
        lines = (FILES / name).read_text().splitlines()
        own = next(each for each in "\t;, " if each in lines[0])
        rows, text = [line.split(own) for line in lines], io.StringIO()
        if request.param == "semicolons":
            rows = [[c.replace(".", ",") if c[-1:].isdigit() else c for c in row] for row in rows]
        delimiter = {"semicolons": ";", "tabs in UTF-16": "\t"}.get(request.param, own)
        title = [["Lab 3, Gruppe Ä"], []] * (request.param == "a title")
        csv.writer(text, delimiter=delimiter).writerows(title + rows)
        path = tmp_path / Path(name).name
        path.write_bytes(text.getvalue().encode("utf-16" if delimiter == "\t" else "cp1252"))
        return path

    return save


def body_in(path, name):
    (recording,) = input_chunks(path, Settings(), robot=False)
    stream = next(each for each in recording.streams if each.body.startswith(name))
    return stream, stream.position[-1] * (0.001 if stream.units == "mm" else 1), recording


@pytest.mark.parametrize(
    ("name", "body", "count", "last_m"),
    [
        ("trc_padded/take.trc", "tip", 20, (0.41659, -0.09422, 0.16050)),
        ("ndi_stray_markers/track.csv", "Port 0x01", 40, (0.39694, 0.03696, -1.39605)),
        ("numbered_pose_columns/log.csv", "actual_TCP_pose", 40, (0.51203, 0.14749, 0.50096)),
        ("brackets.csv", "hand", 10, (0.61660, 0.31164, 0.41671)),
    ],
)
def test_exports(saved, name, body, count, last_m):
    stream, position_m, _ = body_in(saved(name), body)
    assert (len(stream), position_m) == (count, pytest.approx(last_m, abs=1e-5))


@pytest.mark.parametrize(
    ("name", "verdict", "count", "p95_mm"),
    [
        ("sum_row.csv", "pass", 10, 2.35),
        ("named_hash.csv", "fail", 15, 40.0),
        ("units_in_cells.csv", "pass", 10, 2.35),
    ],
)
def test_typed_tables(saved, name, verdict, count, p95_mm):
    result = verify(saved(name), POS)
    assert (result.verdict, result.samples.compared, result.samples.total) == (
        verdict,
        count,
        count,
    )
    assert 1000 * result.position_error_m.p95 == pytest.approx(p95_mm, abs=0.02)


@pytest.mark.parametrize("case", ["joint_named_twist", "joint_dot_pos"])
def test_a_heading_that_holds_a_joint_is_that_joint(saved, case):
    assert verify(saved(f"{case}/run.csv"), with_arm(case)).verdict == "pass"


def test_uncertainties_are_no_body(saved):
    joints, tracker = (saved(f"unnamed_body/{name}.csv") for name in ("joints", "tracker"))
    assert verify(joints, with_arm("unnamed_body", POS), mocap=tracker).verdict == "pass"


def test_a_cluster_whose_error_drifts_is_sound(saved):
    joints, markers = (saved(f"sound_cluster/{name}.csv") for name in ("joints", "markers"))
    settings = with_arm("sound_cluster").replace(mocap_body="m1+m2+m3+m4")
    assert verify(joints, settings, mocap=markers, fit=True).samples.compared == 150


def test_a_knock_still_shows_in_that_cluster(tmp_path):
    header, *rows = (FILES / "sound_cluster/markers.csv").read_text().splitlines()
    values = np.loadtxt(rows, delimiter=",")
    values[90:, 4:7] += 0.15 * (values[90:, 4:7] - values[90:, 7:10])
    np.savetxt(tmp_path / "knocked.csv", values, "%.3f", ",", header=header, comments="")
    settings = Settings(mocap_body="m1+m2+m3+m4")
    (recording,) = input_chunks(tmp_path / "knocked.csv", settings, robot=False)
    assert "'m2' has moved on the body: in 60 of 150 frames" in recording.notes[-1]


def test_a_joint_that_is_always_nan_is_named():
    with pytest.raises(InputError, match="'elbow' is always NaN"):
        verify(FILES / "nan_joint/bag", with_arm("nan_joint"))


@pytest.mark.parametrize(
    ("name", "count", "p95_mm"),
    [("spill", 6, 1.73), ("notes_beside", 10, 2.35), ("far_format", 10, 2.35)],
)
def test_workbooks(name, count, p95_mm):
    result = verify(FILES / f"{name}.xlsx", POS)
    assert (result.verdict, result.samples.total) == ("pass", count)
    assert 1000 * result.position_error_m.p95 == pytest.approx(p95_mm, abs=0.01)


@pytest.mark.parametrize(
    ("name", "said"),
    [("one_formula_uncalculated", "E12"), ("formulas_stored_as_zero", "G2 .* be recalculated")],
)
def test_a_formula_that_was_never_calculated_is_named(name, said):
    with pytest.raises(InputError, match=said):
        verify(FILES / f"{name}.xlsx", POS)


def test_c3d_with_a_unit_for_each_marker_or_over_255_of_them():
    stream, position_m, _ = body_in(FILES / "c3d_unit_per_marker/take.c3d", "m1")
    assert (len(stream), position_m) == (40, pytest.approx((0.34325, -0.0641, 0.23521), abs=1e-5))
    stream, _, recording = body_in(FILES / "300_markers.c3d", "m299")
    assert (len(stream), len(recording.streams)) == (20, 300)
    assert len(recording.notes) == 1


def test_c3d_with_more_frames_than_it_declares():
    assert "more than the 10 frames" in body_in(FILES / "low_frame_count.c3d", "a")[2].notes[-1]


def edited_c3d(folder, old, new):
    path = Path(shutil.copy(FILES / "c3d_unit_per_marker/take.c3d", folder))
    data = path.read_bytes()
    assert old in data
    path.write_bytes(data.replace(old, new, 1))
    return path


@pytest.mark.parametrize(
    ("old", "new", "bodies"),
    [
        (b"mm  " * 3, b"    " * 3, ["m1", "m2", "m3"]),
        (b"mm  " * 3, b"MM" + bytes(10), ["m1", "m2", "m3"]),
        (b"m2      m3", b"        m1", ["m1#1", "#2", "m1#3"]),
    ],
    ids=["no unit", "one unit", "labels that are missing or repeated"],
)
def test_c3d_is_in_mm_and_each_marker_can_be_named(tmp_path, old, new, bodies):
    streams = body_in(edited_c3d(tmp_path, old, new), "m1")[2].streams
    assert [(each.body, each.units) for each in streams] == [(body, "mm") for body in bodies]


def test_c3d_in_an_unknown_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="'yd', which is no known length"):
        body_in(edited_c3d(tmp_path, b"mm  " * 3, b"yd  " * 3), "m1")
