"""What the terminal and the report say about an identification."""

import numpy as np

from nino_pose_verify.calibration.identify.proof import LEAST_GAIN
from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.report.calibration import what_it_hides
from nino_pose_verify.report.identify.names import CORRECTIONS_FILE, URDF_FILE, is_of_live_run
from nino_pose_verify.report.kinematics import clearance_text
from nino_pose_verify.wording import DEG, MM, Unit, counted, words

PERCENT = Unit("%", 100.0)
ONE_ROBOT = (
    "These grippers are fitted as one robot, and its gain is proven on all of them together."
)
ZEROS_USE = (
    "These zeros are the best if nothing else is corrected, so they stand in for other flaws too. "
    "To set them in the driver, add each to the position that the driver reports, and "
    f"calibrate again. They go with your OLD model. Never add them on top of {URDF_FILE}, which "
    "holds its own."
)


def outcome(result: IdentificationResult) -> str:
    """Return the word that a result leads with."""
    return "IDENTIFIED" if result.improved else "NO GAIN"


def headline(result: IdentificationResult) -> str:
    """Return the outcome and the held-out errors on one line."""
    amounts = []
    for errors in (result.before, result.after):
        turn = errors.orientation_error_rad
        shift = MM.amount(errors.position_error_m.rmse)
        amounts.append(f"{shift} and {DEG.amount(turn.rmse)}" if turn else shift)
    after = f"before, {amounts[1]} after" if result.improved else "with your model, which stays"
    return f"{outcome(result)}  held-out rmse {amounts[0]} {after}"


def reasons(result: IdentificationResult) -> list[str]:
    """Return the gain with its interval, and what follows from it."""
    gain, low, high = (
        PERCENT.fixed(min(share, 0.99), 0) for share in (result.gain, *result.gain_interval)
    )
    rows = counted(int((~result.rows.outlying).sum()), "row")
    said = [
        f"The gain is {gain}% of the position error (90% interval {low}% to {high}%).",
        f"Each of the {rows} is tested by a fit that did not see it.",
    ]
    before, least = (
        MM.amount(e.position_error_m.rmse) for e in (result.before, result.frames_alone)
    )
    if least != before and result.frames_alone.rmse[0] < result.before.rmse[0]:
        said[0] = (
            f"Fitting only the frames, which hides the robot's flaws, would leave {least}. Against "
            f"that, the gain is {gain}% (90% interval {low}% to {high}%)."
        )
    if not result.holds_at_ends and result.gain >= LEAST_GAIN:
        said.append(
            "But fitted without the ends of the joints' ranges, the new model does worse there "
            "than yours, so yours is left as it is. Record more postures, over wider ranges."
        )
    elif not result.improved:
        said.append(
            f"A gain counts if it is at least {LEAST_GAIN:.0%} and its whole interval is above "
            "zero, so your model is left as it is. Either the robot is as good as these "
            "measurements can show, or it takes more varied postures to find its flaws."
        )
    elif result.gain < LEAST_GAIN or result.gain_interval[0] <= 0:
        alone = not result.corrections.beside
        said.append(
            "The gain is proven for the orientation only."
            if alone
            else "No gain is proven for this gripper's position by itself."
        )
    said += [f"Corrected: {fault.message}" for fault in result.faults]
    if result.corrections.mixing:
        said.append(
            f"No URDF can hold a swap or a coupling, so {URDF_FILE} needs {CORRECTIONS_FILE}. It "
            f"is better to correct the driver, whose commands are as wrong, and to identify again."
        )
    return [*said, *result.moves]


def main_flaw(result: IdentificationResult) -> str:
    """Name the group that bought most of the gain and, of the zeros, the one that is surest."""
    left = [each.position_error_m.rmse for each in (result.frames_alone, *result.groups.values())]
    gains = dict(zip(result.groups, -np.diff(left), strict=True))
    if not (result.improved and gains) or result.faults:
        return ""
    said = (
        f"Most of the gain comes from the group "
        f"{words(group := max(gains, key=gains.__getitem__))!r}."
    )
    sure = [each for each in result.zeros if each.determined and each.unit == "rad"]
    if group != "zeros" or not sure:
        return said
    largest = max(sure, key=lambda each: abs(each.value))
    return f"{said} The largest is that of {largest.joint}, {DEG.amount(largest.value)}."


def zeros_warning(result: IdentificationResult) -> str:
    """Warn if there are zeros that are not worth setting by themselves."""
    if not (result.zeros and result.zeros_alone):
        return ""
    before, alone = (
        each.position_error_m.rmse for each in (result.frames_alone, result.zeros_alone)
    )
    if alone <= (1 - LEAST_GAIN) * before:
        return ""
    return (
        f"Setting only the zeros is no gain: it leaves {MM.amount(alone)}, against "
        f"{MM.amount(before)} without them. Use {URDF_FILE} instead."
    )


def outliers_lead(result: IdentificationResult) -> str:
    """Say how many rows are outliers, and what became of them."""
    return (
        f"No model of the robot explains {len(result.outliers)} of the "
        f"{len(result.rows.outlying)} rows. The fit and its errors leave out such outliers."
    )


def postures_lead(result: IdentificationResult) -> str:
    """Say what the next postures are for and what they keep clear of, or why there are none."""
    if "joint_faults" in result.groups:
        return (
            "No next postures are advised, since a robot with such faults may not go where "
            "it is sent."
        )
    if not result.next_margins:
        return (
            "No next postures are advised: those near the recorded ones would move a leg that the "
            "robot stands on, or may not keep clear of it or its surface. 'nino-verify plan "
            "--postures' names the cause, and can be told how the robot is mounted."
        )
    return (
        f"These {len(result.next_postures)} postures would help most next. They should remove "
        f"{result.next_gain:.0%} of what is still unknown about the model's poses. They may go "
        "beyond the recorded ranges. Visit them in this order. The way to the first is not "
        f"checked.\n{clearance_text(result.next_margins)}"
    )


def caveats(result: IdentificationResult) -> list[str]:
    """Say what a fit of the frames cannot see."""
    return what_it_hides(result.calibration.settings)


def next_step(result: IdentificationResult) -> str:
    """Say what the next command is for."""
    if is_of_live_run(result):
        return (
            "To run and test this robot, launch it as below, with any arguments that start your "
            "drivers. The launch publishes its tf, so the driver must not."
        )
    if result.improved:
        return (
            "To test the corrected robot, run it with these files, record it anew and put that in "
            "place of NEW_TAKE. To test the new model on a robot that still runs the old one, add "
            "--judged-pose calculated."
        )
    return "To test the robot as it is, record it anew and put that in place of NEW_TAKE."
