"""The fitted values with their intervals, and in words what the data cannot tell apart."""

from collections import defaultdict

import numpy as np

from nino_pose_verify.data.identification_results import FittedValue
from nino_pose_verify.estimation.linear_system import prior, regular
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.estimation.terms.term import LabTerm
from nino_pose_verify.wording import joined

#: A value is open if the fit would not even halve its starting width.
_OPEN = 0.5
#: With less information than this share of its prior's, a value moves nothing that is measured.
_NO_EFFECT = 1e-6
_MOST_NAMED = 4
_OF_THE_LAB = {
    "origin": "the mocap origin",
    "mount": "the marker's place on the gripper",
    "clock": "mocap's delay",
}
_NOUNS = {"zeros": "zeros", "gear_ratio": "gear ratios", "harmonics": "encoder harmonics"}


def values_of(fit: Estimate) -> tuple[tuple[FittedValue, ...], tuple[str, ...]]:
    """Return every value that has an effect, and a sentence for each pair of things that mix."""
    system, model = fit.system, fit.model
    H, terms = fit.normal_equations[0].sum(axis=0), fit.terms
    covariance = fit.covariance(correlated=True)
    sigma, owners = np.sqrt(np.diag(covariance)), [t for t in terms for _ in range(t.size)]
    alike = np.abs(covariance) / np.maximum(np.outer(sigma, sigma), 1e-300) - np.eye(len(H))
    start = np.concatenate([prior(fit.stack, term) for term in terms]) ** -2.0
    is_open = np.diag(np.linalg.inv(regular(H + np.diag(start)))) * start > _OPEN**2
    # What is open matters if, alone, it would move the marker by more than the fit's residual.
    effect = np.sqrt(np.sum(system.J**2, axis=(1, 2)) / np.sum(system.r**2, axis=(1, 2))[:, None])
    matters = is_open & (sigma * effect.max(axis=0) > 1)

    values, mixed = [], defaultdict[tuple[str, str], dict[str, None]](dict)
    for term, columns in system.columns.items():
        if not isinstance(term, Flaw):
            continue
        joints = [model.arm.chain.model_joints[name] for name in term.joints]
        labels = [(joint, name) for joint in joints for name in term.names]
        for i, (joint, name) in zip(columns, labels, strict=True):
            if H[i, i] > _NO_EFFECT * start[i]:
                numbers = float(system.values[i]), float(1.96 * sigma[i]), not is_open[i]
                values.append(FittedValue(term.group, joint.name, name, term.unit(joint), *numbers))
            if matters[i]:
                mixed[_noun(owners[int(np.argmax(alike[i]))]), _noun(term)][joint.name] = None
    return tuple(values), tuple(_sentences(mixed))


def _noun(term: Term) -> str:
    if isinstance(term, Flaw):
        return _NOUNS.get(term.group, term.group)
    assert isinstance(term, LabTerm)
    return _OF_THE_LAB[term.belongs_to]


def _sentences(mixed: dict[tuple[str, str], dict[str, None]]) -> list[str]:
    frames, own, said = defaultdict(list), defaultdict[frozenset[str], dict[str, None]](dict), []
    for (other, noun), joints in mixed.items():
        if other in _OF_THE_LAB.values():
            frames[other].append(f"the {noun} at {joined([*joints], _MOST_NAMED)}")
        else:
            own[frozenset((other, noun))] |= joints
    for frame, parts in frames.items():
        said.append(f"The data cannot tell {frame} from {', nor from '.join(parts)}.")
    for nouns, joints in own.items():
        one, *rest = sorted(nouns)
        what = f"{one} from {rest[0]}" if rest else f"one part of the {one} from another"
        said.append(f"The data cannot tell {what}, at {joined([*joints], _MOST_NAMED)}.")
    return said
