"""Scores over time."""

from typing import TYPE_CHECKING, Any

from ._core import MonitorJob
from ._evaluate import EarlierReport, tables_of
from ._inputs import frame_options, name_lower, run_on_table
from ._messages import did_you_mean
from ._options import MonitorOptions, Names, with_keywords
from ._report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


@with_keywords(MonitorOptions)
def monitor(
    logs: Any,
    *,
    by: Names = None,
    weight: str | None = None,
    group: str | None = None,
    thresholds_from: EarlierReport | None = None,
    **options: "Unpack[MonitorOptions]",
) -> Report:
    """Follows scores from period to period, and finds what changed, as `scoresweep monitor` does.

    >>> monitor(frame, score="s", over="ts:day", by="country,app", at="threshold=0.5").changes
    >>> monitor(frame, score="s", over="ts:day", truth=reviews, join="id", label="fraud", sampled_by="action")

    Args:
        logs: A frame, a dict of columns or an Arrow stream; or files, globs and folders.
        by, weight, group: The names of columns, as for `evaluate`.
        thresholds_from: An earlier report, its `to_dict()`, or its JSON file.
        **options: The command's options, with underscores. `score` and `over` are required. `truth` is a frame if
            `logs` is one, and else a path.
    """
    for keyword in options.keys() - MonitorOptions.__annotations__:
        raise TypeError(
            f"unexpected keyword argument {keyword!r}{did_you_mean(keyword, MonitorOptions.__annotations__)}"
        )
    keywords = frame_options(dict(options), by=by, weight=weight, group=group)
    if "lower" in keywords:
        name_lower(keywords)
    return Report(run_on_table(lambda own: MonitorJob(own, tables_of(thresholds_from)), keywords, logs))
