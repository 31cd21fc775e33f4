"""An identification as the terminal shows it."""

from collections.abc import Mapping
from pathlib import Path

from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.report.grippers import in_turn
from nino_pose_verify.report.identify import names, sentences, tables
from nino_pose_verify.report.terminal import REPORT_FILE
from nino_pose_verify.wording import paragraphs

_MOST_OUTLIERS = 5


def identification_summary(
    results: Mapping[str, IdentificationResult], folder: Path, *, details: bool = False
) -> str:
    """Return the outcome, what to know about the fit, the files and the next step."""
    first = next(iter(results.values()))
    files = [f"  {name:18}{purpose}" for name, purpose in names.purposes(first).items()]
    overview = [f"{name}: {sentences.headline(each)}" for name, each in results.items()]
    blocks = (
        [in_turn({name: _of_gripper(each, details) for name, each in results.items()})],
        [sentences.ONE_ROBOT, *overview] if len(results) > 1 else [],
        sentences.caveats(first),
        [f"Saved in {folder}:", *files] if details else [f"Report: {folder / REPORT_FILE}"],
        [sentences.next_step(first), f"Next: {names.next_command(first, folder)}"],
    )
    return paragraphs(blocks)


def _of_gripper(result: IdentificationResult, details: bool) -> str:
    outcome = [sentences.headline(result), *(f"  {each}" for each in sentences.reasons(result))]
    if not details:
        flaw = sentences.main_flaw(result)
        return paragraphs([[*outcome, *[f"  {flaw}"] * bool(flaw)], _outliers(result)])
    blocks = (
        outcome,
        tables.models_table(result).lines(),
        tables.groups_table(result).lines(),
        _zeros(result),
        result.inseparable if result.improved else (),
        _outliers(result),
        [sentences.postures_lead(result), *tables.postures_table(result).lines()],
    )
    return paragraphs(blocks)


def _zeros(result: IdentificationResult) -> list[str]:
    if not (lines := tables.zeros_table(result).lines()):
        return []
    warning = sentences.zeros_warning(result)
    return [*lines, sentences.ZEROS_USE, *[f"Warning: {warning}"] * bool(warning)]


def _outliers(result: IdentificationResult) -> list[str]:
    if not result.outliers:
        return []
    lines = [
        sentences.outliers_lead(result),
        *tables.outliers_table(result, _MOST_OUTLIERS).lines(),
    ]
    rest = len(result.outliers) - _MOST_OUTLIERS
    return [*lines, f"and {rest} more, which result.json names"] if rest > 0 else lines
