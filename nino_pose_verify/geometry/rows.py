"""The base of every dataclass that has a row for each stamp."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Ints
from nino_pose_verify.geometry.pose import Pose

Batch = TypeVar("Batch", bound="Rows")
_COLUMN = (np.ndarray, Pose)


class Rows:
    """Each field that is an array or a `Pose` is a column. The others hold for all the rows."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    stamps_ns: Ints

    def __len__(self) -> int:
        return len(self.stamps_ns)

    def __getitem__(self: Batch, index: Ints | Bools | slice) -> Batch:
        return replace(self, **{name: column[index] for name, column in self.columns.items()})

    @property
    def columns(self) -> Mapping[str, Any]:
        """Each column by its field's name."""
        values = vars(self)
        return {n: values[n] for n in self.__dataclass_fields__ if isinstance(values[n], _COLUMN)}
