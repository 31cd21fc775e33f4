"""A verdict that can be read from across the bench: the figure, the cause and the next move."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from nino_pose_verify.data.results import Finding, VerificationResult
from nino_pose_verify.remarks import remark, within, worded
from nino_pose_verify.remarks.instruments import Instrument
from nino_pose_verify.remarks.status import BRIEFS
from nino_pose_verify.report.terminal import outcome_words
from nino_pose_verify.settings.fields import RECORD_SETTINGS
from nino_pose_verify.wording import DEG, MM, first_sentence

#: For a reason that has no brief of its own.
_LONGEST_CAUSE = 55
#: Drivers begin up to a second apart, which says nothing of a run that is shorter than this.
_YOUNG_S = 5.0


class Brief(NamedTuple):
    """What stands in the way of a pass, and what to do about it."""

    cause: str
    move: str

    @classmethod
    def of(cls, code: str, **fields: Any) -> Brief:
        """Return one of `BRIEFS`."""
        return cls(remark(f"cause_{code}", **fields), remark(f"move_{code}", **fields))

    @classmethod
    def of_findings(cls, findings: Sequence[Finding]) -> Brief:
        """Give the likeliest cause, and any that fits as well."""
        first, *others = map(_of_finding, [findings[0], *_alternatives(findings)[:1]])
        return cls(remark("either", causes=[each.cause for each in (first, *others)]), first.move)

    @classmethod
    def of_result(cls, result: VerificationResult) -> Brief | None:
        """Give the first reason of an inconclusive verdict."""
        if result.verdict != "inconclusive" or not result.reasons:
            return None
        if result.unproven:
            return cls.of(f"unproven_{result.unproven[0]}")
        if (
            not result.rows.run_info.is_posture_table
            and result.rows.elapsed_s.max(initial=0) < _YOUNG_S
        ):
            return cls.of("record_more")
        if said := next((each for each in within(result.reasons) if each.code in BRIEFS), None):
            return cls.of(said.code, **said.fields)
        sentence = first_sentence(result.reasons[0])[0]
        return cls.of("other_reason", said=textwrap.shorten(sentence, _LONGEST_CAUSE))

    def after(self, verdict: str, instrument: Instrument = "mocap") -> str:
        """Return the whole line."""
        cause, move = worded((self.cause, self.move), instrument)
        return f"{verdict}. Cause: {cause}. Next: {move}."


def brief_verdict(result: VerificationResult) -> str:
    """Return the outcome, with the error that is nearest to its limit or furthest over it."""
    judged = [
        (
            each.error / each.tolerance,
            f"{unit.amount(each.error)} (limit {unit.limit(each.tolerance)})",
        )
        for unit, each in ((MM, result.judged_position_m), (DEG, result.judged_orientation_rad))
        if each.error is not None and each.tolerance
    ]
    said = outcome_words(result) + ", of the model only," * result.rows.run_info.judges_model
    return f"{said} {max(judged)[1]}" if judged and not result.unproven else said.rstrip(",")


def blamed(findings: Sequence[Finding]) -> tuple[str, ...]:
    """Return the kind of the first finding, and the joint that it blames most."""
    return tuple(word for each in findings[:1] for word in (each.kind, *_joints(each)[:1]))


def _alternatives(findings: Sequence[Finding]) -> list[Finding]:
    return [f for f in findings[1:] if any(r.code == "alternative" for r in within(f.message))]


def _of_finding(finding: Finding) -> Brief:
    settings = [name for name in finding.settings if name not in RECORD_SETTINGS]
    fields = {"joints": _joints(finding), "settings": settings}
    if said := next((each for each in within(finding.message) if each.code in BRIEFS), None):
        return Brief.of(said.code, **{**said.fields, **fields})
    return Brief.of(finding.kind if finding.kind in BRIEFS else "unexplained", **fields)


def _joints(finding: Finding) -> list[str]:
    """Return the joints that its sentence names. Its ``joints`` may have sound ones too."""
    for said in within(finding.message):
        if named := said.fields.get("joints") or [*filter(None, [said.fields.get("joint")])]:
            return list(named)
    return list(finding.joints)
