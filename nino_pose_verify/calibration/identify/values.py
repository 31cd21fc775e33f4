"""The fitted values with their intervals, and in words what the data cannot tell apart."""

from collections import defaultdict

import numpy as np

from nino_pose_verify.data.identification_results import FittedValue
from nino_pose_verify.estimation.block import Names
from nino_pose_verify.estimation.linear_system import prior, regular
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.estimation.terms.term import LabTerm
from nino_pose_verify.remarks import remark

#: A value is open if the fit would not even halve its starting width.
_OPEN = 0.5
#: With less information than this share of its prior's, a value moves nothing that is measured.
_NO_EFFECT = 1e-6
_NOUNS = {"zeros": "zeros", "gear_ratio": "gear ratios", "harmonics": "encoder harmonics"}


def values_of(fit: Estimate) -> tuple[tuple[FittedValue, ...], tuple[str, ...]]:
    """Return the first chain's values that have an effect, and a sentence on each two that mix."""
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
        own = {joint.name for joint in term.joints_of(model.arm.chain)}
        labels = [(joint, name) for joint in joints for name in term.names]
        for i, (joint, name) in zip(columns, labels, strict=True):
            if joint.name not in own:
                continue
            if H[i, i] > _NO_EFFECT * start[i]:
                numbers = float(system.values[i]), float(1.96 * sigma[i]), not is_open[i]
                values.append(FittedValue(term.group, joint.name, name, term.unit(joint), *numbers))
            if matters[i]:
                mixed[_noun(owners[int(np.argmax(alike[i]))]), _noun(term)][joint.name] = None
    return tuple(values), tuple(_sentences(mixed))


def _noun(term: Term) -> str:
    if isinstance(term, Flaw):
        return _NOUNS.get(term.group, term.group)
    if not isinstance(term, LabTerm):
        return f"the {term.parameter}"
    return "origin" if term.belongs_to == "place" else term.belongs_to


def _sentences(mixed: dict[tuple[str, str], dict[str, None]]) -> list[str]:
    of_lab, own = defaultdict(list), defaultdict[frozenset[str], dict[str, None]](dict)
    for (other, noun), joints in mixed.items():
        if other in Names._fields:
            of_lab[other].append(remark("flaw_at", flaw=noun, joints=[*joints]))
        else:
            own[frozenset((other, noun))] |= joints
    said: list[str] = [remark(f"mixes_with_{part}", flaws=flaws) for part, flaws in of_lab.items()]
    for nouns, joints in own.items():
        one, other, *_ = *sorted(nouns), ""
        said.append(remark("flaws_mix", flaw=one, other=other, joints=[*joints]))
    return said
