import json

import numpy as np
import pytest
from formats.table_samples import MOTIVE, PLAIN, POSTURES, STAMPS_NS, VICON, read_table

from nino_pose_verify.cli.main import main
from nino_pose_verify.settings import Settings

RECORDING = """\
# nino_pose_verify poses
# format_version: 1
# gripper_frame: hand
# pose_convention: gltf
# units: m
# quaternion_order: xyzw
stamp_ns,x,y,z,qx,qy,qz,qw,reference_frame
100,9.0,9.0,9.0,0.0,0.0,0.0,1.0,odom
200,1.0,3.0,-2.0,0.0,0.0,0.0,1.0,world
"""


@pytest.fixture
def convert(tmp_path):
    def run(text, *flags):
        (tmp_path / "in.csv").write_text(text)
        return main(["convert", str(tmp_path / "in.csv"), "--out", str(tmp_path / "out"), *flags])

    return run


def written(tmp_path):
    (stream,) = read_table(tmp_path / "out", Settings()).streams
    return stream


def test_valid_poses_are_written_in_metres_and_ros_axes(convert, tmp_path, capsys):
    assert convert(MOTIVE, "--mocap-axes", "y_up") == 0
    stream = written(tmp_path)
    assert (stream.body, stream.units, stream.frames) == ("hand", "m", None)
    np.testing.assert_allclose(stream.position, [[0.25, -0.31, -0.08], [0.251, -0.311, -0.081]])
    np.testing.assert_allclose(stream.quaternion[1], [0, 0, 0.6, 0.8])
    assert "frame" not in (tmp_path / "out/poses.csv").read_text()
    out, err = capsys.readouterr()
    assert "Wrote 2 poses of 'hand'" in out
    assert "1 lost" in err
    assert "mocap_axes applied" in err


def test_tum_keeps_the_stamps(convert, tmp_path):
    assert convert(PLAIN.replace(".1,", ".100000001,"), "--format", "tum") == 0
    path = tmp_path / "out/poses.tum"
    assert np.loadtxt(path)[1, 1:].tolist() == [251.5, -81.25, 311.125, 0.6, 0, 0, 0.8]
    (stream,) = read_table(path, Settings()).streams
    assert stream.stamps_ns.tolist() == [STAMPS_NS[0] + 1, *STAMPS_NS[1:]]


def test_positions_alone_get_no_orientation(convert, tmp_path, capsys):
    assert convert(POSTURES, "--mocap-body", "1", "--format", "tum") == 2
    assert "--format poses" in capsys.readouterr().err
    assert convert(POSTURES, "--mocap-body", "1") == 0
    assert written(tmp_path).quaternion is None


def test_a_recording_gives_one_frames_poses_without_the_mocap_settings(convert, tmp_path):
    assert convert(RECORDING, "--mocap-axes", "y_up", "--mocap-units", "mm") == 0
    assert written(tmp_path).position.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VICON, "'hand', 'nino:base'. Set mocap_body"),
        ("t,x,y,z\n0,,,\n0.1,0,0,0\n", "no valid pose"),
        ("t_s,x,y,z\n" + "0,1,2,3\n1,1,2,3\n2,1,2,3\n3,1,2,3\n" * 2, "runs backwards"),
    ],
)
def test_a_refusal_writes_nothing(convert, tmp_path, capsys, text, message):
    assert convert(text) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_earlier_file_is_kept(convert, tmp_path):
    assert (convert(PLAIN), convert(MOTIVE)) == (0, 2)
    assert written(tmp_path).stamps_ns.tolist() == STAMPS_NS


def test_a_bags_mocap_serves_as_input_and_as_mocap(tmp_path, capsys):
    assert main(["simulate", "--out", str(tmp_path / "bag"), "--duration-s", "2"]) == 0
    bag = next((tmp_path / "bag").rglob("metadata.yaml")).parent
    assert main(["convert", str(bag), "--out", str(tmp_path / "a")]) == 0
    assert main(["convert", str(bag), "--out", str(tmp_path / "b"), "--format", "tum"]) == 0
    files = [str(tmp_path / "a/poses.csv"), str(tmp_path / "b/poses.tum")]
    for reported, mocap in (files, files[::-1]):
        capsys.readouterr()
        main(["verify", reported, "--mocap", mocap, "--reference-frame", "map", "--json"])
        result = json.loads(capsys.readouterr().out)
        assert result["samples"]["compared"] > 200
        assert result["position_error_m"]["max"] < 1e-8
