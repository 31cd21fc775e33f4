"""What a verdict covers and how sure it is, in words and tables for the terminal and the report."""

from collections.abc import Sequence
from dataclasses import astuple

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.data.scope import Excursion, JointRange, Scope
from nino_pose_verify.remarks.instruments import Instrument, words_for
from nino_pose_verify.report.tables import Table
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM, UNKNOWN, Unit, counted, joined, row_name

_SOURCES = {"pivoted_and_fitted": "surveyed in position, and fitted in rotation"}
_CHAINS = {"model": "with the robot model", "tf": "with the joints in tf", "none": "alone"}
_PARTS = {
    "mocap": ("mocap noise", "slow mocap error", "timing", "frames"),
    "camera": ("picture noise", "slow error", "timing", "frames", "lens and print"),
    "measurements": ("scatter of readings", "other error of readings", "timing", "frames"),
}


def scope_lines(result: VerificationResult) -> dict[str, str]:
    """Return the scope as labelled lines, or none if nothing was judged."""
    if (scope := result.scope) is None:
        return {}
    sizes = " x ".join(MM.fixed(high - low, 0) for low, high in zip(*scope.box_m, strict=True))
    middle = ", ".join(
        MM.fixed((low + high) / 2, 0) for low, high in zip(*scope.box_m, strict=True)
    )
    turned = f", turned by up to {DEG.fixed(scope.turn_rad, 0)} deg from its mean"
    turned *= not result.rows.run_info.reported_is_point
    worst = (
        _worst(excursion, unit)
        for excursion, unit in ((scope.worst_position_m, MM), (scope.worst_orientation_rad, DEG))
        if excursion
    )
    return {
        "Frames": _frames(scope, result.settings, result.rows.run_info.instrument),
        "Box": f"{sizes} mm around ({middle}) mm{turned}",
        "Joints": _joints(scope),
        "Speed": _speeds(scope),
        "Worst": "; ".join(worst),
    }


def joints_table(joints: Sequence[JointRange]) -> Table:
    """Return each joint's range beside its limits."""

    def row(joint: JointRange) -> list[str]:
        unit = MM if joint.slides else DEG
        ends = (*joint.covered, *(joint.limits or (None, None)))
        share = UNKNOWN if joint.share is None else f"{joint.share:.0%}"
        return [f"{joint.name} ({unit.name})", *(unit.fixed(end, 1) for end in ends), share]

    header = ["Joint", "from", "to", "lower limit", "upper limit", "covered"]
    return Table(header, [row(joint) for joint in joints])


def budget_table(result: VerificationResult) -> Table:
    """Return the uncertainty of a measurement by part."""
    judged = (
        ("Position", MM, result.judged_position_m),
        ("Orientation", DEG, result.judged_orientation_rad),
    )
    parts = _PARTS[result.rows.run_info.instrument]
    rows = [
        [
            f"{name} ({unit.name})",
            *(unit.fixed(v, 2) for v in (*astuple(j.budget)[: len(parts)], j.uncertainty)),
        ]
        for name, unit, j in judged
        if j.budget
    ]
    return Table(["Uncertainty (95%)", *parts, "together"], rows)


def _frames(scope: Scope, settings: Settings, instrument: Instrument) -> str:
    words = words_for(instrument)
    origin, mount = (_SOURCES.get(source, source) for source in scope.frames.values())
    said = origin
    if origin != mount:
        said = f"{words['@origin']} is {origin}; the place of {words['@marker']} is {mount}"
    if settings.calibration.is_fitted:
        chain = "none" if settings.calibration.bare_fits else settings.calibration.chain or "none"
        return (
            f"{said} {_CHAINS[chain]}" if origin == mount else f"{said} (fitted {_CHAINS[chain]})"
        )
    if "given" not in (origin, mount):
        return said
    if settings.has_board:
        return f"{said}; each board taken to be placed as well as its file says"
    what = said if settings.calibration.has_frames else "none given"
    how_well = "taken as exact, since no uncertainty is given"
    if settings.position_uncertainty_m:
        how_well = f"give or take {MM.brief(settings.position_uncertainty_m)}"
    return f"{what}. {words['@Instrument']}: {how_well}"


def _joints(scope: Scope) -> str:
    def span(joint: JointRange) -> str:
        unit, (low, high) = MM if joint.slides else DEG, joint.covered
        whole = f" of {unit.fixed(joint.limits[1] - joint.limits[0], 0)}" if joint.limits else ""
        return f"{joint.name} {unit.fixed(high - low, 0)}{whole} {unit.name}"

    spans = joined([span(joint) for joint in scope.joints])
    return spans or "unknown without a robot model and joint feedback"


def _speeds(scope: Scope) -> str:
    if not (scope.speed_m_per_s and scope.speed_rad_per_s):
        return "still postures only"
    (usual_m, most_m), (usual_rad, most_rad) = map(
        astuple, (scope.speed_m_per_s, scope.speed_rad_per_s)
    )
    return (
        f"up to {MM.fixed(most_m, 0)} mm/s and {DEG.fixed(most_rad, 0)} deg/s, "
        f"typically {MM.fixed(usual_m, 0)} and {DEG.fixed(usual_rad, 0)}"
    )


def _worst(excursion: Excursion, unit: Unit) -> str:
    said = unit.amount(excursion.peak)
    if excursion.at_s is None:
        said += f" at {row_name(excursion.row, excursion.posture)}"
        over = f"{counted(excursion.times_over, 'posture')} over the limit"
    else:
        said += f" at {excursion.at_s:.1f} s"
        times = counted(excursion.times_over, "time")
        over = f"over the limit {times}, for {excursion.seconds_over:.2f} s in all"
    return f"{said} ({over})" if excursion.times_over else said
