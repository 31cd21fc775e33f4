"""report.html of an identification."""

from collections.abc import Mapping
from pathlib import Path

from nino_pose_verify import __version__
from nino_pose_verify.data.identification_results import IdentificationResult
from nino_pose_verify.report.calibration import frames_table, time_lines
from nino_pose_verify.report.html.notes import split_notes
from nino_pose_verify.report.html.page import template
from nino_pose_verify.report.identify import names, sentences, tables
from nino_pose_verify.report.scope import joints_table
from nino_pose_verify.wording import DEG, MM

_MOST_OUTLIERS = 50


def identification_html(results: Mapping[str, IdentificationResult], folder: Path) -> str:
    """Return the whole page on one gripper or several, for the files in ``folder``."""
    return template("identification.html.j2").render(
        outcome=sentences.outcome(next(iter(results.values()))),
        overview={name: sentences.headline(each) for name, each in results.items()},
        say=sentences,
        parts=[_part(each, name * (len(results) > 1), folder) for name, each in results.items()],
        version=__version__,
    )


def _part(result: IdentificationResult, name: str, folder: Path) -> str:
    warnings, routine_notes = split_notes(result.notes)
    outliers = [sentences.outliers_lead(result)] if result.outliers else []
    return template("identified.html.j2").render(
        name=name,
        result=result,
        settings=result.calibration.settings,
        MM=MM,
        DEG=DEG,
        say=sentences,
        warnings=[*sentences.caveats(result), *outliers, *warnings],
        routine_notes=routine_notes,
        plots=_plots(result),
        models=tables.models_table(result),
        groups=tables.groups_table(result),
        joint_ranges=joints_table(tables.joint_ranges(result)),
        zeros=tables.zeros_table(result),
        values=tables.values_tables(result),
        open_mark=tables.OPEN,
        frames=frames_table(result.calibration),
        times=time_lines(result.calibration),
        outliers=tables.outliers_table(result, _MOST_OUTLIERS),
        postures=tables.postures_table(result),
        files=names.purposes(result),
        command=names.next_command(result, folder),
    )


def _plots(result: IdentificationResult) -> dict[str, str]:
    from nino_pose_verify.report.html import figures
    from nino_pose_verify.report.identify import plots

    with figures.plot_style():
        drawn = {
            "rows": plots.rows_figure(result),
            "rows_narrow": plots.rows_figure(result, figures.NARROW_IN),
            "distribution": plots.distribution_figure(result),
            "groups": plots.groups_figure(result),
            "workspace": plots.workspace_figure(result),
        }
        return {name: figures.data_address(figure) for name, figure in drawn.items()}
