"""A diagnosis from start to finish."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.choice import Choice, choose
from nino_pose_verify.diagnosis.findings import findings_of, is_gross
from nino_pose_verify.diagnosis.flaws import NEAR, with_ranked_flaws
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.jumps import long_step
from nino_pose_verify.diagnosis.misreadings.clocks import distant_offset_ns, no_overlap
from nino_pose_verify.diagnosis.misreadings.messages import joint_faults, misread_joints
from nino_pose_verify.diagnosis.misreadings.screening import Screening
from nino_pose_verify.diagnosis.misreadings.wirings import with_end_turns
from nino_pose_verify.diagnosis.quoting import (
    Again,
    Candidate,
    errors_after,
    is_proven,
    judged_errors,
    quoted,
    robot_convention,
    with_harmless_fix,
    without_errors,
)
from nino_pose_verify.diagnosis.search import Search
from nino_pose_verify.diagnosis.sources.faults import source_fault
from nino_pose_verify.diagnosis.sources.inverted_robot import inverted_robot
from nino_pose_verify.diagnosis.sources.rounding import with_rounding
from nino_pose_verify.diagnosis.sources.trials import Reread
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.diagnosis.suggested_frames import with_sound_frames
from nino_pose_verify.diagnosis.symptoms import symptom
from nino_pose_verify.errors import InputError
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import DELAY, FRAMES
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import within
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.calibration import FRAME_SETTINGS

#: A fit to senseless numbers can end in a singular matrix, or in a pose that is not finite. That
#: must cost the finding, and never the verdict.
_BREAKDOWNS = (np.linalg.LinAlgError, InputError)


def diagnose(
    segments: Sequence[Segment],
    settings: Settings,
    *,
    fitted: bool = False,
    reread: Reread | None = None,
    judged: Floats | None = None,
    again: Again | None = None,
) -> tuple[Finding, ...]:
    """Return the likely causes of errors over the tolerances, the most likely first.

    The first finding's settings are the whole fix. ``fitted`` says that the frames were just
    fitted to these segments, so that every hypothesis fits them anew. ``reread`` lets other
    frames and bodies of the input be tried. The findings quote the ``judged`` errors of the
    verdict, by default of one on the longest segment, and what ``again`` gives with the fix.
    """
    with suppress(*_BREAKDOWNS):
        if segments:
            longest = max(segments, key=lambda each: len(each.robot))
            return _with_sources(longest, settings, fitted, reread, judged, again)
    return ()


def gross_mistakes(
    segment: Segment, settings: Settings, reread: Reread | None = None
) -> tuple[Finding, ...]:
    """Return the mistakes in the data, or in reading it, that no choice of frames makes up for."""
    return without_errors(_gross_mistakes(segment, settings, reread))


def correctable_wiring(
    segment: Segment, settings: Settings, keep: Collection[str], reread: Reread | None = None
) -> tuple[Wiring, tuple[Finding, ...]]:
    """Return the gross faults of the joints, or else all `gross_mistakes` if there are others.

    A frame that is kept also shows a quarter turn of the joint beside it.
    """
    findings = _gross_mistakes(segment, settings, reread)
    wiring = robot_convention(findings).wiring
    chain = segment.feedback.chain if segment.feedback else None
    own = joint_faults(wiring, chain.joint_names if chain else ())
    if [each.message for each in findings] != [each.message for each in own]:
        return Wiring(), without_errors(findings)
    free = [frame for frame, name in zip(FRAMES, FRAME_SETTINGS, strict=True) if name not in keep]
    subsample = free != [*FRAMES] and Subsample.of(segment, settings, given_offset_ns(settings))
    if subsample and subsample.observations.arm and chain:
        given = Hypothesis.as_given(subsample)
        fits = {
            w: closed_form(given.read_with(wiring=w), free) for w in with_end_turns(wiring, chain)
        }
        if fits[wiring].is_poor():
            sound = [each for each, fit in fits.items() if not fit.is_poor()]
            wiring = min(sound, key=lambda each: len(each.faults), default=wiring)
    return wiring, ()


def _gross_mistakes(
    segment: Segment, settings: Settings, reread: Reread | None
) -> tuple[Finding, ...]:
    findings: tuple[Finding, ...] = ()
    with suppress(*_BREAKDOWNS):
        subsample = Subsample.of(segment, settings, given_offset_ns(settings))
        screening = _screening(segment, settings, subsample)
        if screening and screening.subsample.moves:
            sound = screening.best.close and set(screening.best.hypothesis.causes) <= {
                DELAY,
                "stale",
            }
            if not sound and (choice := choose(Search(screening, refit=True))):
                findings = _only_gross(choice, None, refit=True)
        if subsample and not _settle_it(findings, subsample):
            fault = source_fault(segment, subsample, reread)
            findings = (fault[0],) if fault else findings
    return findings


def _with_sources(
    segment: Segment,
    settings: Settings,
    refit: bool,
    reread: Reread | None,
    judged: Floats | None,
    again: Again | None,
) -> tuple[Finding, ...]:
    """Fit causes first. Where they leave the errors unexplained, a source may be at fault."""
    subsample = Subsample.of(segment, settings, given_offset_ns(settings))
    if subsample and judged is None:
        judged = judged_errors(segment, settings)
    if subsample and (inverted := inverted_robot(subsample)):
        return quoted([inverted], judged)
    findings = _diagnose(segment, settings, subsample, refit)
    if subsample and (stepped := _stepped(findings, subsample)):
        return quoted([Candidate.of(stepped, judged, None)], judged)
    if (
        subsample
        and not _settle_it(findings, subsample)
        and (fault := source_fault(segment, subsample, reread))
    ):
        found, spared = fault
        rest = spared and Subsample.of(spared, settings, given_offset_ns(settings))
        if not (spared and rest and rest.moves):
            return quoted([found], judged, again)
        others = _refitted(_diagnose(spared, settings, rest, refit), spared, settings, rest)
        return found, *_proven(others, rest, judged_errors(spared, settings), None)
    findings = with_rounding(_refitted(findings, segment, settings, subsample), segment, subsample)
    return _proven(findings, subsample, judged, again)


def _stepped(findings: Sequence[Finding], subsample: Subsample) -> Finding | None:
    """Return a step of the base, which the search would put down to several gross mistakes."""
    given, said = Hypothesis.as_given(subsample), within([each.message for each in findings])
    if any(each.code == "partway" for each in said):
        return None
    return long_step(given) if given.estimated_errors[0] > GROSS_ERROR[0] else None


def _proven(
    findings: Sequence[Finding],
    subsample: Subsample | None,
    judged: Floats | None,
    again: Again | None,
) -> tuple[Finding, ...]:
    """Return the findings with their errors or, if those do not bear them out, only the symptom."""
    if subsample is None:
        return quoted(findings, judged, again)
    findings = quoted(with_harmless_fix(findings, judged, again, subsample.limits), judged, again)
    if is_proven(findings, subsample.limits):
        return findings
    return quoted([Candidate.of(symptom(Hypothesis.as_given(subsample)), judged, None)], judged)


def _refitted(
    findings: Sequence[Finding], segment: Segment, settings: Settings, subsample: Subsample | None
) -> tuple[Finding, ...]:
    """Hold the search's findings against fits that allow for all of a robot's flaws."""
    segment = robot_convention(findings).corrected(segment)
    sound = with_sound_frames(findings, segment, settings)
    judges = settings.position_tolerance_m or settings.orientation_tolerance_deg
    judges = judges and (subsample is None or subsample.moves)
    near = subsample and np.any(
        Hypothesis.as_given(subsample).estimated_errors > NEAR * subsample.limits
    )
    return with_ranked_flaws(sound, segment, settings) if judges and (sound or near) else sound


def _settle_it(findings: Sequence[Finding], subsample: Subsample) -> bool:
    """Return whether there are findings, and their corrections leave errors within the limits."""
    left = map(errors_after, findings)
    return bool(findings) and all(e is not None and np.all(e <= subsample.limits) for e in left)


def _diagnose(
    segment: Segment, settings: Settings, subsample: Subsample | None, refit: bool
) -> tuple[Finding, ...]:
    as_given = Hypothesis.as_given(subsample) if subsample else None
    besides = _misread_joint_states(subsample)
    if as_given and not _fails(as_given):
        return besides
    screening = _screening(segment, settings, subsample)
    choice = choose(Search(screening, refit=refit)) if screening else None
    if choice is None:
        return no_overlap(segment, settings) if subsample is None else besides
    before = as_given.estimated_errors if as_given else None
    findings: Sequence[Finding] = ()
    if settings.position_tolerance_m is None and settings.orientation_tolerance_deg is None:
        findings = _only_gross(choice, before, refit=refit)
    elif choice.causes or choice.hypothesis.subsample.moves:
        findings = findings_of(choice, before, refit=refit)
    if findings and besides:
        whole = findings[0].settings | besides[0].settings
        findings = (replace(findings[0], settings=whole), *findings[1:])
    return (*findings, *besides)


def _fails(hypothesis: Hypothesis) -> bool:
    subsample = hypothesis.subsample
    if (hypothesis.estimated_errors > subsample.limits).any():
        return True
    if hypothesis.observations.is_posture_table:
        return False
    far = (hypothesis.errors > subsample.gross).any(axis=0) & subsample.judged & hypothesis.known
    return bool(np.any(far[1:] & far[:-1]))


def _screening(
    segment: Segment, settings: Settings, subsample: Subsample | None
) -> Screening | None:
    """Sift the conventions at the given time offset, or at another if the motions match there."""
    screenings = [Screening(subsample)] if subsample else []
    matched = segment.is_posture_table or any(each.best.close for each in screenings)
    if segment.robot and segment.mocap and not matched:
        offset_ns = distant_offset_ns(segment, settings)
        if offset_ns is not None and (other := Subsample.of(segment, settings, offset_ns)):
            screenings.append(Screening(other))
    best = min(screenings, key=lambda each: each.best.cost, default=None)
    if best:
        best.widen()
    return best


def _only_gross(choice: Choice, before: Floats | None, *, refit: bool) -> tuple[Finding, ...]:
    """Return the findings that need no tolerance: misreadings, other clocks, no calibration."""
    hypothesis = choice.hypothesis
    gross = [cause for cause in choice.causes if is_gross(hypothesis, cause)]
    if hypothesis.far_frames and not hypothesis.observations.settings.calibration.has_frames:
        gross += [cause for cause in choice.causes if cause in FRAMES]
    if hypothesis.is_poor():  # Only a factor of 1000 can be told beside an error that is so large.
        gross = [cause for cause in gross if cause in ("units", "robot_scale")]
    rivals = tuple(each for each in choice.alternatives if each[0] in {"axes", "wiring"} & {*gross})
    findings = findings_of(Choice(hypothesis, tuple(gross), rivals), before, refit=refit)
    # Of the patterns that have no correction, only wild turning is a mistake in reading.
    return tuple(f for f in findings if f.position_after_m is not None or f.kind == "angle_units")


def _misread_joint_states(subsample: Subsample | None) -> tuple[Finding, ...]:
    """Return a finding if the joint states give the reported poses only in another unit."""
    arm = subsample.observations.arm if subsample else None
    if arm is None or arm.misread_by == 1:
        return ()
    return (misread_joints(arm.misread_by, harmless=True),)
