"""Causes for a real robot, which has several small flaws at once.

The search names the one or two causes that leave little but noise. Where the fit of all flaws,
which `identify` also makes, leaves clearly less, its parts are the causes instead.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws, with_arm
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.results import FLAW_KINDS, Finding
from nino_pose_verify.diagnosis.quoting import Candidate, errors_after, is_alternative
from nino_pose_verify.diagnosis.shares import Part, Shares, with_parts
from nino_pose_verify.diagnosis.subsample import USUAL_TOLERANCE, tolerances
from nino_pose_verify.diagnosis.suggested_frames import FRAME_KINDS, bent_frames
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.terms import DELAY, FLAWS, FRAMES, ROBOT_FLAWS, Flaw, Term
from nino_pose_verify.estimation.terms.backlash import Gaps
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.settings.calibration import FRAME_SETTINGS
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.wording import DEG, MM, Amount

#: The first bounds the time. The second is two for each fold.
_MOST_OBSERVATIONS, _LEAST_OBSERVATIONS = 400, 10
#: A few hundred frames can stay this far under a tolerance that the whole run exceeds.
NEAR = 0.8
#: The flaws are the causes if they leave less than these shares of the error, and of what the
#: search's causes leave.
_EXPLAINED, _BETTER = 0.5, 0.7
#: A smaller share of the error is not worth a finding, nor a joint with less of its group's.
_LEAST_SHARE, _LEAST_OF_GROUP, _MOST_JOINTS = 0.1, 0.15, 3
#: Zeros are advised if they alone leave less than this share of the error, held out.
_ADVISED = 0.9

_FLAW_OF = {flaw.group: flaw for flaw in ROBOT_FLAWS}
_REPLACED = {*FLAW_KINDS, *FRAME_KINDS.values(), "base_motion", "unexplained"}


def with_ranked_flaws(
    findings: Sequence[Finding], segment: Segment, settings: Settings
) -> tuple[Finding, ...]:
    """Return the findings about the set-up, and then the robot's flaws by their share."""
    whole = dict(findings[0].settings) if findings else {}
    setup = [each for each in findings if _is_of_setup(each, whole)]
    late_s = whole.pop("mocap_delay_s", settings.mocap_delay_s)
    fix = whole if any(each.settings for each in setup) else {}
    fixed = settings.replace(**fix)
    found = _shares(segment, fixed, late_s - settings.mocap_delay_s)
    if found is None:
        return tuple(findings)
    shares, limits, advises = found
    before, after = shares.left(()), shares.left(shares.ranked)
    rival = next((e for e in map(errors_after, findings) if e is not None), before)
    size, left, rival_left = (float(np.linalg.norm(e / limits)) for e in (before, after, rival))
    if np.all(before <= NEAR * limits) or left > min(_EXPLAINED * size, _BETTER * rival_left):
        return tuple(findings)

    parts: list[Part] = []
    for part, share in shares.ranked.items():
        if share < _LEAST_SHARE and parts:
            break
        parts.append(part)
    if not set(parts) & set(_FLAW_OF):
        return tuple(findings)
    own = [_finding(shares, part, before, advises=advises) for part in parts]

    def corrected() -> ErrorModel:
        every = with_arm(Observations.of(segment, fixed, given_offset_ns(fixed)), segment)[0]
        return ErrorModel(every, with_parts(shares.fit.model.values, parts))

    how = {"corrected": corrected, "by_settings": False}
    ranked = [Candidate.of(each, before, shares.left(parts), **how) for each in (*setup, *own)]
    fix |= {name: value for each in own for name, value in each.settings.items()}
    return (replace(ranked[0], settings=fix), *ranked[1:])


def _is_of_setup(finding: Finding, fix: Collection[str]) -> bool:
    """Return whether a finding is one that no flaw of the robot can take the place of."""
    if is_alternative(finding):
        return False
    if finding.kind == "clock_offset":
        return "mocap_delay_s" not in finding.settings
    moved = [kind for name, kind in FRAME_KINDS.items() if name in fix]
    return finding.kind not in _REPLACED or (finding.kind in moved and bool(finding.settings))


def _shares(
    segment: Segment, settings: Settings, late_s: float
) -> tuple[Shares, Floats, bool] | None:
    """Return the fit's shares, the tolerances, and whether the joints are a model's."""
    rows = Observations.of(segment, settings, given_offset_ns(settings))
    rows, chain = with_arm(rows.thinned(_MOST_OBSERVATIONS), segment)
    if rows.arm is None or len(rows) < _LEAST_OBSERVATIONS:
        return None
    bent = bent_frames(settings)
    terms: list[Term] = [f for f, name in zip(FRAMES, FRAME_SETTINGS, strict=True) if name in bent]
    terms += DELAY.candidates(rows)
    fit = fit_flaws([rows], terms, FLAWS, {DELAY: np.array([late_s])})
    limits = tolerances(rows, USUAL_TOLERANCE)
    return Shares(fit, limits), limits, chain == "model"


def _finding(shares: Shares, part: Part, before: Floats, *, advises: bool) -> Finding:
    model, share = shares.fit.model, min(shares.ranked[part], 1.0)
    how_much = remark("share", share=round(share * 20) / 20)
    if isinstance(part, Term):
        own = part.finding(model)
        return replace(own, message=together(own.message, how_much))
    each = shares.by_joint(part)
    names = [name for name, own in each.items() if own >= _LEAST_OF_GROUP * shares.ranked[part]]
    names = names[:_MOST_JOINTS] or [*each][:1]
    finding = Finding(
        _FLAW_OF[part].kind, together(remark(f"flaws_{part}", joints=names), how_much)
    )
    if advises and part == "backlash":
        return _with_joints(finding, model, _gaps(model), names, added=False)
    if (
        advises
        and part == "zeros"
        and np.all(shares.left([part]) < [_ADVISED, 1][: len(before)] * before)
    ):
        zeros = _values(model, Zeros)[:, 0]
        return _with_joints(finding, model, zeros, names, added=True)
    return finding


def _with_joints(
    finding: Finding, model: ErrorModel, sizes: Floats, named: Sequence[str], *, added: bool
) -> Finding:
    chain = model.arm.chain
    joints = dict(zip(chain.joint_names, sizes.tolist(), strict=True))
    units = {joint.name: DEG if joint.angular else MM for joint in chain.joints}
    each = [
        remark("size_at_joint", size=Amount(joints[name], units[name]), added=added, joint=name)
        for name in named
    ]
    said = together(
        finding.message, remark("zeros", sizes=each) if added else remark("gaps", sizes=each)
    )
    return replace(finding, message=said, joints={n: joints[n] for n in (*named, *joints)})


def _gaps(model: ErrorModel) -> Floats:
    """Return each joint's whole gap: the widest of its three ways to cross it."""
    loaded, moved, unloaded = _values(model, Gaps).T
    return np.asarray(np.max([loaded + moved, moved + unloaded, 0 * moved], axis=0))


def _values(model: ErrorModel, flaw: type[Flaw]) -> Floats:
    return next(term.each(model) for term in model.values if isinstance(term, flaw))
