"""Mocap's stamps are late, by a time that may grow."""

from typing import Any

import numpy as np

from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.term import LabTerm, Term
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: A longer offset lies between two clocks, and is no delay of the rig.
LONGEST_DELAY_S = 1.0
#: Within one recording, stamps that are further apart are on clocks that were never meant to agree.
ONE_CLOCK_S = 60.0
#: An arm's velocity holds for about this long.
_LARGEST_STEP_S = 0.25


class _Clock(LabTerm):
    belongs_to = "clock"

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return super().candidates(block) if block.in_time else []

    def applies_to(self, block: Block) -> bool:
        return block.in_time and super().applies_to(block)

    def share(self, model: ErrorModel) -> Floats:
        """Return how late each stamp is for a value of 1, as (n,) in seconds."""
        return np.ones(len(model.block))

    def on_clock(self, model: ErrorModel, late_s: Floats) -> Floats:
        return late_s + model.value(self) * self.share(model)

    def jacobian(self, model: ErrorModel) -> Floats:
        return (model.velocity * self.share(model)[:, None])[..., None]

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        return float(np.abs(step * self.share(model)).max()) / _LARGEST_STEP_S


class Delay(_Clock):
    """How late mocap's stamps are at the start, in seconds."""

    parameter = "delay"

    def is_gross(self, model: ErrorModel) -> bool:
        return abs(model.value(self)) > LONGEST_DELAY_S

    def finding(self, model: ErrorModel) -> Finding:
        late_s, given = model.value(self), model.observations.settings
        fix = {"mocap_delay_s": round(given.mocap_delay_s + late_s, 4) + 0.0}
        if given.mocap_clock_offset_s or abs(given.mocap_delay_s + late_s) > LONGEST_DELAY_S:
            fix = {"mocap_clock_offset_s": round(given.mocap_clock_offset_s + late_s, 5) + 0.0}
        said = remark(
            "delay",
            size_s=abs(late_s),
            is_long=abs(late_s) >= LONGEST_DELAY_S,
            is_late=late_s > 0,
            drifts=Drift() in model.values,
            seems_early=seems_early(given.replace(**fix)),
        )
        return Finding("clock_offset", said, settings=with_early_mark(given, fix))


class Drift(_Clock):
    """How much later mocap's stamps are with each second."""

    parameter = "drift"

    def share(self, model: ErrorModel) -> Floats:
        return model.observations.elapsed_s

    def finding(self, model: ErrorModel) -> Finding:
        rate = model.value(self)
        whole_s = abs(rate) * self.share(model)[-1]
        said = remark("drift", gains=rate > 0, per_mille=1e3 * abs(rate), whole_s=whole_s)
        return Finding("clock_drift", said)


DELAY = Delay()


def seems_early(settings: Settings) -> bool:
    """Return whether mocap's stamps come before the robot's, on what may be one clock."""
    return -ONE_CLOCK_S < given_offset_ns(settings) / NS_PER_S < 0


def with_early_mark(given: Settings, fitted: dict[str, Any]) -> dict[str, Any]:
    """Return a fitted time offset, marked as such if it could pass for one that was given."""
    is_marked = "mocap_clock_offset_s" in fitted and seems_early(given.replace(**fitted))
    return fitted | given.as_matched(fitted) if is_marked else fitted
