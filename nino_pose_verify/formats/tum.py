"""Writing TUM trajectories. They are read as any other plain table."""

from decimal import Decimal

from nino_pose_verify.geometry.arrays import Floats, Ints

_HEADER = "# timestamp_s tx_m ty_m tz_m qx qy qz qw\n"
_LINE = "{:.9f}" + " {:.9f}" * 7 + "\n"


def tum_text(stamps_ns: Ints, values: Floats) -> str:
    """Return a TUM file from rows of ``x, y, z, qx, qy, qz, qw``."""
    rows = zip(stamps_ns.tolist(), values.tolist(), strict=True)
    return _HEADER + "".join(_LINE.format(Decimal(ns).scaleb(-9), *row) for ns, row in rows)
