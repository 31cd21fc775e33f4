"""Verdicts, calibrations and surveys from pictures, against what the renderer knows."""

import base64
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera.takes import LAB, Take, said

import nino_pose_verify as nino
from bench.camera_lab import SHEET, Arm, Print, Webcam, pose, values
from nino_pose_verify import Pose, Settings
from nino_pose_verify.cli.main import main
from nino_pose_verify.remarks import within


def holds_truth(result, take):
    low, high = result.judged_position_m.interval
    return low <= take.true_p95_m <= high


def test_the_public_pictures_calibrate_better_than_opencv(shared_data):
    folder = shared_data / "charuco"
    result = nino.calibrate(folder / "postures.csv", Settings(board=folder / "board.yaml"))
    assert result.pairs == 16 and result.expected.position_error_m.rmse < 0.0019
    assert not {"focus_breathes", "focus_or_robot"} & said(result).keys()


def test_a_saved_calibration_holds_the_lens_and_passes_the_motion_only(takes, tmp_path):
    first, second = takes
    nino.write_report(nino.calibrate(first.table, first.with_model()), tmp_path)
    saved = Settings.load(tmp_path / "calibration.yaml", **second.settings().stated)
    K, _ = LAB.camera.lens
    np.testing.assert_allclose(
        saved.camera_lens[:6], (1280, 720, *K[[0, 1, 0, 1], [0, 1, 2, 2]]), atol=8
    )
    assert Pose.from_values(saved.mocap_in_reference).distance_m(Pose.from_matrix(LAB.X_WC)) < 0.005
    result = nino.verify(second.table, saved)
    assert (result.verdict, result.motion_verdict) == ("inconclusive", "pass")
    assert holds_truth(result, second) and "lens_saved" in said(result)
    for other in (
        {"camera_on": "gripper"},
        {"reference_board": second.folder / "reference_board.yaml"},
    ):
        with pytest.raises(nino.InputError, match="the calibration was made for"):
            nino.verify(second.table, saved.replace(**other))


def test_calibrate_quotes_what_verify_gives_with_fit(take):
    quoted = nino.calibrate(take.table, take.with_model()).expected.position_error_m
    judged = nino.verify(take.table, take.with_model(), fit=True).position_error_m
    assert quoted.rmse == pytest.approx(judged.rmse, rel=1e-3)


def test_a_good_arm_passes_in_full_from_paper_and_the_report_shows_the_worst_picture(
    take, tmp_path
):
    take.edit(lambda rows: rows[1].__setitem__(0, "<b>&.jpg"))
    (take.folder / "00.jpg").rename(take.folder / "<b>&.jpg")
    result = nino.verify(take.table, take.from_paper())
    assert (result.verdict, result.claim) == ("pass", "pose") and holds_truth(result, take)
    budget = result.judged_position_m.budget
    assert min(budget.mocap_noise, budget.frames, budget.lens_and_print) > 0.0003
    page = nino.write_report(result, tmp_path / "out").read_text()
    (shown,) = re.findall(r"data:image/jpeg;base64,([^\"]+)", page)
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(shown), np.uint8), cv2.IMREAD_GRAYSCALE)
    names = [line.partition(",")[0] for line in take.table.read_text().splitlines()[1:]]
    worst = names[np.nanargmax(result.per_sample.position_error_m)]
    original = cv2.resize(
        cv2.imread(str(take.folder / worst), 0), picture.shape[::-1], interpolation=cv2.INTER_AREA
    )
    assert np.abs(picture.astype(int) - original).mean() < 2 and "<b>&" not in page


@pytest.mark.parametrize("joint", [0, 2, 5])
def test_any_joint_that_is_off_fails_from_paper(joint, tmp_path):
    lab = replace(LAB, arm=Arm(zeros=0.09 * np.eye(6)[joint]), sheet=SHEET)
    take = Take.of(lab, tmp_path, 24)
    result = nino.verify(take.table, take.from_paper())
    assert result.verdict == "fail" and holds_truth(result, take)


def test_the_scale_is_never_fitted_to_a_robot_that_is_too_large(tmp_path):
    take = Take.of(replace(LAB, arm=Arm(size=1.08)), tmp_path, 24)
    result = nino.verify(take.table, take.settings(), fit=True)
    assert result.verdict != "pass" and result.judged_position_m.error > 0.005


def test_a_print_that_nobody_has_measured_widens_the_interval(take):
    sure = nino.verify(take.table, take.from_paper()).judged_position_m
    (take.folder / "board.yaml").write_text(Print().file(square_uncertainty_m=0.0003))
    result = nino.verify(take.table, take.from_paper())
    assert result.verdict == "inconclusive" and "lens_matters" in said(result)
    # A sixtieth of half a metre.
    assert 0.006 < result.judged_position_m.budget.lens_and_print < 0.011 > sure.interval[1]


def test_a_print_that_was_shrunk_to_fit_the_page_is_suspected(tmp_path):
    take = Take.of(replace(LAB, board=Print(scale=0.88)), tmp_path)
    (finding, *_) = nino.verify(take.table, take.settings(), fit=True).findings
    (cause,) = (each for each in within(finding.message) if each.code == "board_or_robot_size")
    assert cause.fields["factor"] == pytest.approx(1 / 0.88, abs=0.02)


def test_identify_corrects_an_arm(tmp_path):
    lab = replace(LAB, arm=Arm(5.0, 3))
    first, second = (Take.of(lab, tmp_path / str(seed), 28, seed) for seed in (0, 1))
    assert nino.identify(first.table, first.with_model(), out=tmp_path / "new").improved
    saved = Settings.load(tmp_path / "new/calibration.yaml", judged_pose="calculated")
    assert nino.verify(second.table, saved).position_error_m.rmse < 0.002 < second.true_p95_m / 3


@pytest.mark.parametrize(
    "paper",
    [Print(7, 5, 0.03), Print(25, 18, 0.008, ""), Print(8, 6, 0.025, ""), Print(7, 7, 0.02, "")],
    ids=str,
)
def test_a_camera_on_the_gripper(paper, tmp_path):
    lab = replace(LAB, board=paper, on_gripper=True, tilts_deg=(8, 50))
    take = Take.of(lab, tmp_path, 14)
    result = nino.calibrate(take.table, take.settings())
    assert result.expected.position_error_m.rmse < 0.0015
    X_BG = Pose.from_values(result.settings.gripper_in_body)
    assert X_BG.distance_m(Pose.from_matrix(lab.X_GB).inverse()) < 0.004
    judged = nino.verify(take.table, take.from_paper(position_tolerance_m=0.01))
    is_symmetric = not paper.dictionary and (paper.columns + paper.rows) % 2 == 0
    assert judged.motion_verdict == "pass" and judged.unproven == ("reading",) * is_symmetric


def test_a_wide_lens_that_is_close_to_a_large_board(take):
    camera, rng = Webcam(), np.random.default_rng(0)
    camera.lens = (
        np.array([[560, 0, 650], [0, 560, 350], [0, 0, 1.0]]),
        np.array([-0.2, 0.05, 0, 0, 0]),
    )
    paper = Print(9, 6, 0.04, "")
    for file in sorted(take.folder.glob("*.jpg")):
        X_CB = pose((*rng.uniform(-0.03, 0.03, 2), rng.uniform(0.25, 0.35)), (np.pi, 0, 0))
        X_CB = X_CB @ pose(turn=(*rng.uniform(-0.6, 0.6, 2), 0))
        cv2.imwrite(str(file), camera.picture([(paper, X_CB)], rng))
    (take.folder / "board.yaml").write_text(paper.file())
    notes = said(nino.verify(take.table, take.settings()))
    assert notes["pictures_read"]["used"] >= 15
    assert notes["lens_fitted"]["focal_px"] == pytest.approx(560, rel=0.005)


def test_the_wrong_side_is_named_with_its_fix(take):
    result = nino.calibrate(take.table, take.settings(camera_on="gripper"))
    assert [each.settings for each in result.findings] == [{"camera_on": "room"}]
    result = nino.verify(take.table, take.settings(camera_on="gripper"), fit=True)
    assert result.verdict != "pass" and result.findings[0].settings["camera_on"] == "room"


def test_a_camera_in_the_head_goes_by_reference_frame(take):
    head = " ".join(map(str, LAB.X_WC[:3, 3]))
    extra = (
        '<link name="head"/><joint name="neck" type="fixed"><parent link="world"/>'
        f'<child link="head"/><origin xyz="{head}"/></joint>'
    )
    model = take.folder / "robot.urdf"
    model.write_text(model.read_text().replace("</robot>", extra + "</robot>"))
    take.edit(lambda rows: [[row[0], *row[8:]] for row in rows])
    result = nino.calibrate(take.table, take.with_model(reference_frame="head"))
    assert np.linalg.norm(result.settings.mocap_in_reference[:3]) < 0.005


def test_known_rests_give_the_mount_and_a_full_pass(takes, take, tmp_path):
    def as_rests(rows):
        header = ["image", *(name.replace("robot", "known") for name in rows[0][1:8])]
        known = [[row[0], *values(X)] for row, X in zip(rows[1:3], take.true, strict=False)]
        return [header, *known, *([row[0]] + [""] * 7 for row in rows[3:])]

    take.edit(as_rests)
    given = take.from_paper(gripper_in_body=None)
    found = nino.survey(
        given, rests=take.table, rests_uncertainty_m=0.0003, rests_uncertainty_deg=0.2
    )
    X_BG = Pose.from_values(found.settings.gripper_in_body)
    assert X_BG.distance_m(Pose.from_matrix(LAB.X_GB).inverse()) < 0.002
    assert len(found.rests.labels) == 2 and "camera_lens" not in found.saved
    result = nino.verify(takes[1].table, found.settings.replace(position_tolerance_m=0.007))
    assert (result.verdict, result.claim) == ("pass", "pose") and holds_truth(result, takes[1])


def test_pictures_of_the_sheet_alone_serve_the_lens_and_cost_no_coverage(take):
    before, rng = nino.verify(take.table, take.from_paper()), np.random.default_rng(0)
    for i in range(8):
        tilt = 0.6 * np.array([np.cos(i), np.sin(i), 0])
        X_CS = Pose.from_rotation_vector(
            (0.1 * np.sin(3 * i), 0.04 * np.cos(2 * i), 0.35), (np.pi, 0, 0)
        ) @ Pose.from_rotation_vector((0, 0, 0), tilt)
        cv2.imwrite(
            str(take.folder / f"lens{i}.png"), LAB.camera.picture([(SHEET, X_CS.as_matrix())], rng)
        )
    take.edit(
        lambda rows: [
            rows[0],
            *([f"lens{i}.png"] + [""] * 13 for i in range(4)),
            *rows[1:],
            *([f"lens{i}.png"] for i in range(4, 8)),
        ]
    )
    after = nino.verify(take.table, take.from_paper())
    assert after.samples.coverage == 1 and "pictures_without_board" not in said(after)
    assert (
        after.judged_position_m.budget.lens_and_print
        < 0.8 * before.judged_position_m.budget.lens_and_print
    )


@pytest.mark.parametrize("sheet", [None, SHEET])
def test_an_autofocus_is_named_and_fails_no_good_arm(sheet, tmp_path):
    changes = np.random.default_rng(0).normal(1, 0.008, 30)
    take = Take.of(replace(LAB, sheet=sheet), tmp_path, 30, how=lambda row: {"focus": changes[row]})
    result = (
        nino.verify(take.table, take.from_paper())
        if sheet
        else nino.verify(take.table, take.settings(), fit=True)
    )
    assert result.verdict != "fail" and {"focus_breathes", "focus_or_robot"} & said(result).keys()


def test_a_focus_that_has_changed_since_the_calibration_is_named(takes, tmp_path):
    saved = nino.calibrate(takes[0].table, takes[0].with_model()).settings
    later = Take.of(LAB, tmp_path, 24, 1, how=lambda _: {"focus": 1.04})
    result = nino.verify(later.table, saved)
    assert result.verdict == "inconclusive" and 0.025 < said(result)["refocused"]["share"] < 0.055


def test_spoilt_and_empty_pictures_are_named_and_lower_coverage(take):
    rng = np.random.default_rng(0)
    cv2.imwrite(str(take.folder / "03.jpg"), np.full((720, 1280), 128, np.uint8))
    cv2.imwrite(str(take.folder / "05.jpg"), take.lab.picture(take.true[5], rng, smear_px=9))
    take.edit(lambda rows: rows[8].__setitem__(0, ""))
    result = nino.verify(take.table, take.from_paper(min_coverage=0.9))
    notes = said(result)
    named = [
        name
        for code in notes
        if "names" in notes[code] and "pictures" in code
        for name in notes[code]["names"]
    ]
    assert sorted(named) == ["03.jpg", "05.jpg", "row 8"] and result.samples.coverage == 17 / 20
    assert result.verdict == "inconclusive" and "pictures_lacking" in notes


def test_no_pose_is_flipped_however_squarely_the_board_faces_the_camera(takes, tmp_path):
    saved = nino.calibrate(takes[0].table, takes[0].with_model()).settings
    lab = replace(LAB, camera=Webcam(ripple_px=0.3), tilts_deg=(2, 12))
    take = Take.of(lab, tmp_path, 30)
    result = nino.verify(take.table, saved)
    assert result.verdict != "fail" and np.degrees(result.orientation_error_rad.max) < 7


def test_doctor_examines_the_pictures(take, capsys):
    (take.folder / "03.jpg").write_bytes((take.folder / "03.jpg").read_bytes())
    cv2.imwrite(str(take.folder / "04.jpg"), np.zeros((720, 1280), np.uint8))
    assert main(["doctor", str(take.table), "--board", str(take.folder / "board.yaml")]) == 0
    printed = capsys.readouterr().out
    assert re.search(r"warning .*'04.jpg'", printed) and "19 of 20 postures have a pose" in printed
