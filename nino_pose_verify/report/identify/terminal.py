"""An identification as the terminal shows it."""

from pathlib import Path

from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.report.identify import names, sentences, tables
from nino_pose_verify.wording import paragraphs

_MOST_OUTLIERS = 5


def identification_summary(result: IdentificationResult, folder: Path) -> str:
    """Return the outcome, the errors, what to know about the fit, the files and the next step."""
    files = [f"  {name:18}{purpose}" for name, purpose in names.purposes(result).items()]
    blocks = (
        [sentences.headline(result), *(f"  {reason}" for reason in sentences.reasons(result))],
        tables.models_table(result).lines(),
        tables.groups_table(result).lines(),
        _zeros(result),
        result.inseparable if result.improved else (),
        _outliers(result),
        [sentences.postures_lead(result), *tables.postures_table(result).lines()],
        sentences.caveats(result),
        [f"Saved in {folder}:", *files],
        [sentences.next_step(result), f"Next: {names.next_command(result, folder)}"],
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
