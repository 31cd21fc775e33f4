"""Pictures and tables as people really save them, and what is said of those that cannot serve."""

import struct
import subprocess
import sys
import zlib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera.takes import LAB, Take
from PIL import Image

import nino_pose_verify as nino
from bench.camera_lab import Print, pose
from nino_pose_verify.cli.main import main


def error_of(take, capsys, *flags):
    assert (
        main(["calibrate", str(take.table), "--board", str(take.folder / "board.yaml"), *flags])
        == 2
    )
    return capsys.readouterr().err.splitlines()[-1]


def png_header(width, height):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
        + chunk(b"IDAT")
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.rename(file.with_suffix(".jpeg")), "did you mean '02.jpeg'"),
        (lambda file: file.write_bytes(b""), "it is no picture"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "truncated"),
        (lambda file: Image.open(file).resize((640, 360)).save(file), "differ in size"),
        (lambda file: file.write_bytes(png_header(8000, 6000)), "limit is 30 megapixels"),
        (lambda file: file.write_bytes(png_header(60000, 60000)), "limit of 30 megapixels"),
    ],
)
def test_a_picture_that_cannot_serve_is_named(spoil, cause, take, capsys):
    spoil(take.folder / "02.jpg")
    assert cause in (error := error_of(take, capsys)) and "02.jpg" in error


@pytest.mark.parametrize(
    ("printed", "stated", "cause"),
    [
        (Print(), Print(dictionary="DICT_6X6_50"), "of the dictionary DICT_4X4_50"),
        (Print(7, 4), Print(4, 7), "the other way round"),
        (Print(), Print(9, 7), "do not lie as on that board"),
        (Print(), Print(5, 4, dictionary=""), "its kind is charuco"),
        (Print(7, 6, dictionary=""), Print(6, 5, dictionary=""), "7 columns and 6 rows"),
    ],
)
def test_another_board_is_told_from_its_file(printed, stated, cause, tmp_path, capsys):
    take = Take.of(replace(LAB, board=printed), tmp_path, 3)
    (tmp_path / "board.yaml").write_text(stated.file())
    assert cause in error_of(take, capsys)


def test_mirrored_pictures(tmp_path, capsys):
    take = Take.of(LAB, tmp_path, 3)
    for file in tmp_path.glob("*.jpg"):
        cv2.imwrite(str(file), cv2.imread(str(file))[:, ::-1])
    assert "mirrored" in error_of(take, capsys)


def test_too_few_views(take, capsys):
    take.edit(lambda rows: rows[:5])
    assert "too few views" in error_of(take, capsys)


def test_a_board_that_never_tilts(take, capsys):
    rng = np.random.default_rng(0)
    for file in take.folder.glob("*.jpg"):
        X_CB = pose((*rng.uniform(-0.1, 0.1, 2), rng.uniform(0.4, 0.6)), (np.pi, 0, 0))
        cv2.imwrite(
            str(file),
            LAB.camera.picture([(LAB.board, X_CB @ pose(turn=(0, 0, rng.normal())))], rng),
        )
    assert "does not tilt enough" in error_of(take, capsys)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--board", ""], "Set board"),
        (["--mocap-axes", "y_up"], "mocap_axes does not apply"),
        (["--reference-board", "{0}/board.yaml"], "taken for each other"),
        (["--camera-on", "gripper", "--reference-board", "{0}/board.yaml"], "one board"),
        (["--camera-info", "{0}/board.yaml"], "no camera_info file"),
    ],
)
def test_settings_that_do_not_go_with_pictures(flags, cause, take, capsys):
    assert cause in error_of(take, capsys, *(flag.format(take.folder) for flag in flags))


def test_without_opencv_the_message_says_how_to_get_it(take):
    code = (
        "import sys; sys.modules['cv2'] = None; from nino_pose_verify.cli.main import "
        "main; sys.exit(main())"
    )
    for words in (["board", "--out", "b"], ["verify", "postures.csv", "--board", "board.yaml"]):
        done = subprocess.run(
            [sys.executable, "-c", code, *words],
            cwd=take.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 2 and "apt install python3-opencv" in done.stderr


def test_a_table_and_pictures_as_people_save_them_give_the_same_poses(take):
    clean = nino.verify(take.table, take.from_paper()).per_sample.measured
    (take.folder / "my shots").mkdir()
    for i, file in enumerate(sorted(take.folder.glob("*.jpg"))):
        exif = Image.Exif()
        exif[0x0112] = 1 + i % 8  # Which way up a phone was held.
        picture = Image.open(file).convert(("RGB", "RGBA", "L", "P")[i % 4])
        picture.save(take.folder / "my shots" / f"{file.stem}.PNG", exif=exif)
    lines = (
        take.table.read_text()
        .replace(",", ";")
        .replace(".", ",")
        .replace(",jpg", ".PNG")
        .splitlines()
    )
    rows = [f"{7 * i};my shots\\{line}" for i, line in enumerate(lines[1:])]
    text = "\r\n".join(["time;" + lines[0].replace("image", "Picture"), *rows])
    take.table.write_bytes(text.encode("utf-8-sig"))
    np.testing.assert_allclose(
        nino.verify(take.table, take.from_paper()).per_sample.measured, clean, atol=1e-9
    )


@pytest.mark.parametrize(("factor", "is_used"), [(1.005, True), (1.2, False)])
def test_a_camera_info_is_only_a_prior(factor, is_used, take):
    K = LAB.camera.lens[0] * [[factor, 1, 1], [1, factor, 1], [1, 1, 1]]
    file = take.folder / "info.yaml"
    file.write_text(
        f"image_width: 1280\nimage_height: 720\ncamera_matrix:\n  data: {K.ravel().tolist()}\n"
    )
    result = nino.calibrate(take.table, take.settings(camera_info=file))
    assert result.settings.camera_lens[2] == pytest.approx(LAB.camera.lens[0][0, 0], rel=0.004)
    assert ("camera_info_wrong" in [each.code for each in result.notes]) != is_used
