import pytest
from formats.table_samples import QUALISYS, lost_rows, read

from nino_pose_verify.errors import InputError


def test_a_newer_export_is_read_from_its_matrix(tmp_path):
    hand, base = read(tmp_path, QUALISYS).streams
    assert (hand.body, base.body, hand.units) == ("right hand", "base", "mm")
    assert hand.stamps_ns.tolist() == [5_000_000_000, 5_010_000_000]
    assert (lost_rows(hand), lost_rows(base)) == ([1], [0])
    assert base.position[1].tolist() == [250, -80, 310]
    assert base.quaternion[1] == pytest.approx([0, 0, 0.5**0.5, 0.5**0.5])


def test_without_times_a_wholly_blank_frame_still_takes_its_period(tmp_path):
    pose = "1.5\t2\t3\t0\t0\t0\t0.4\t1\t0\t0\t0\t1\t0\t0\t0\t1\t\n"
    text = "NO_OF_FRAMES\t3\nFREQUENCY\t100\nBODY_NAMES\thand\n" + pose + "\t" * 16 + "\n" + pose
    assert read(tmp_path, text).streams[0].stamps_ns.tolist() == [0, 2 * 10**7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (QUALISYS.replace("BODY_NAMES", "CHANNEL_NAMES"), "with 6D or 3D data"),
        (QUALISYS.replace("\t-1\t", "\t1\t"), "line 11: the rotation matrix is not"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_time_code_column_is_passed_over(tmp_path):
    text = QUALISYS.replace("\tTime\t", "\tTime\tSMPTE\t").replace("000\t", "000\t10:00:05:00\t")
    hand, _ = read(tmp_path, text).streams
    assert hand.stamps_ns.tolist() == [5_000_000_000, 5_010_000_000]
    assert hand.position[0].tolist() == [250, -80, 310]
