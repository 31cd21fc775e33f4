"""Several blocks under the same values, with their rows end to end."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nino_pose_verify.estimation.block import Block, Names, Paired
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms import Term
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.geometry.pose import Pose

Values = Mapping[Term, Floats]


@dataclass(frozen=True, eq=False)
class Stack:
    """An error model for each block. Arrays have the n rows of all of them."""

    models: tuple[ErrorModel, ...]

    @classmethod
    def of(cls, blocks: Sequence[Block], values: Values | None = None) -> Stack:
        """Put the blocks under some values, by default none."""
        first = ErrorModel(blocks[0], values or {})
        return cls((first, *(ErrorModel(block, first.values, first) for block in blocks[1:])))

    @property
    def first(self) -> ErrorModel:
        """The model of the first block."""
        return self.models[0]

    @property
    def blocks(self) -> list[Block]:
        """In their order."""
        return [model.block for model in self.models]

    @property
    def values(self) -> Values:
        """Those of every term, whichever blocks it acts on."""
        return self.first.values

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def under(self, values: Values) -> Stack:
        """Return the same blocks under other values."""
        return self.of(self.blocks, values)

    def split(self, rows: Any) -> list[Any]:
        """Return each block's part of an array (n, ...)."""
        return np.split(rows, np.cumsum([len(block) for block in self.blocks])[:-1])

    def only(self, rows: Bools) -> Stack:
        """Return the stack of some rows, without the blocks that have none of them."""
        parts = zip(self.blocks, self.split(rows), strict=True)
        return self.of([block[own] for block, own in parts if own.any()], self.values)

    def joined(self, of_model: Callable[[ErrorModel], Any]) -> Any:
        """Return what each model gives as (rows, ...), end to end."""
        return np.concatenate([of_model(model) for model in self.models])

    def by_quantity(self, of_model: Callable[[ErrorModel], Any]) -> Any:
        """Do the same for (1 or 2, rows, ...). A lone marker beside a body has zeros for turns."""
        parts = [of_model(model) for model in self.models]
        if len(parts) == 1:
            return parts[0]
        most = max(map(len, parts))
        padded = [np.concatenate([p, np.zeros_like(p)]) if len(p) < most else p for p in parts]
        return np.concatenate(padded, axis=1)

    def model_of(self, term: Term) -> ErrorModel:
        """Return the first model that a term acts on."""
        return next((each for each in self.models if term.applies_to(each.block)), self.first)

    @cached_property
    def residuals(self) -> Floats:
        """Measured minus predicted in W, as (1 or 2, n, 3)."""
        return np.asarray(self.by_quantity(lambda model: model.residuals))

    @cached_property
    def known(self) -> Bools:
        """Which of the residuals mean something, as (1 or 2, n)."""
        return np.asarray(self.by_quantity(lambda m: m.known[None].repeat(len(m.residuals), 0)))

    @cached_property
    def feedback(self) -> Floats:
        """The reported joint positions (n, joints), for blocks of one chain."""
        return np.asarray(self.joined(lambda model: model.feedback))

    @cached_property
    def as_one(self) -> ErrorModel:
        """The known rows as one block without joints, for the blocks of one body.

        Those of another place are taken to where the origin is.
        """
        if len(self.models) == 1:
            return self.first
        values = {t: v for t, v in self.values.items() if t.is_frame or t.acts_on("marker")}
        first = replace(self.first.block, names=Names())
        X_MW = ErrorModel(first, values).X_WM.inverse()
        X_MB = Pose.concatenate([X_MW @ m.X_WM @ m.block.X_MB[m.known] for m in self.models])
        X_WG = Pose.concatenate([model.X_WG[model.known] for model in self.models])
        return ErrorModel(Paired.of(X_MB, X_WG, first.frames), values)
