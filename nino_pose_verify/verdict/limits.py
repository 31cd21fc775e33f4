"""The tolerances and uncertainties that the verdict and every check are held to."""

from __future__ import annotations

import math
from dataclasses import dataclass

from nino_pose_verify.data.results import Budget, Judged
from nino_pose_verify.remarks import Remark, remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM, Amount


@dataclass(frozen=True)
class Limit:
    """The tolerance T and the uncertainty U of one quantity, in metres or radians."""

    quantity: str
    setting: str
    tolerance: float | None
    uncertainty: float
    margins: tuple[float, float] | None = None
    """As in `Judged`. The settings alone give none, nor a budget."""
    budget: Budget | None = None

    @classmethod
    def position(cls, settings: Settings) -> Limit:
        """Return the limit on position errors."""
        return cls(
            "position",
            "position_tolerance_m",
            settings.position_tolerance_m,
            settings.position_uncertainty_m,
        )

    @classmethod
    def orientation(cls, settings: Settings) -> Limit:
        """Return the limit on orientation errors."""
        tolerance_deg = settings.orientation_tolerance_deg
        return cls(
            "orientation",
            "orientation_tolerance_deg",
            None if tolerance_deg is None else math.radians(tolerance_deg),
            math.radians(settings.orientation_uncertainty_deg),
        )

    @property
    def gross(self) -> float:
        """An error that fails if it lasts, whatever the statistic: 3 T, and at least T + U."""
        T = self.tolerance
        return math.inf if T is None else max(3 * T, T + self.uncertainty)

    def judge(self, error: float | None) -> Judged:
        """Hold an error against this limit."""
        return Judged(error, self.tolerance, self.uncertainty, self.margins, self.budget)

    def standing(self, error: float) -> Remark:
        """Say how an error stands to this limit, and what to do if that is not clear."""
        return remark(f"limit_{self.judge(error).outcome}", limit=self.amount(self.tolerance or 0))

    def amount(self, value: float) -> Amount:
        """Return a value of this quantity for a remark."""
        return Amount(value, MM if self.quantity == "position" else DEG, 2)
