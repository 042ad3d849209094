"""The results of an evaluation."""

import html
import itertools
import json
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from . import _core, _plots
from ._matrices import class_name
from ._messages import did_you_mean

if TYPE_CHECKING:
    import pandas
    import polars

_MOST_LISTED = 12
# The endings of a metric's name, and the keyword that each needs.
_ENDINGS = {".delta": "baseline=", ".low": "ci=0.95", ".high": "ci=0.95"}


def _some_of(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(itertools.islice(names, _MOST_LISTED)) + more


def _plain_name(name: str) -> str:
    """MLflow makes a path of a metric's name, and allows few other characters."""
    return re.sub(r"[^\w.-]|^\.|^$", "_", name)


class Curves(list[_core.Curve]):
    """A list in which a model's name also finds its curve over all rows."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> _core.Curve: ...
    @overload
    def __getitem__(self, key: slice) -> list[_core.Curve]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> _core.Curve | list[_core.Curve]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        overall = {curve.model: curve for curve in self if not curve.slice}
        if key in overall:
            return overall[key]
        if not self:
            raise KeyError("the report has no curves: evaluate with curves=True")
        raise KeyError(
            f"the curves are of {_some_of(overall)}, not {key!r}"
            if overall
            else "each class has a curve: see its slice"
        )


class Table:
    """A flat table: `table[0]` is a row, as a dict, and `table["roc_auc"]` a column. Undefined values are None."""

    __slots__ = ("_table",)

    def __init__(self, table: _core.Table) -> None:
        self._table = table

    @property
    def columns(self) -> list[str]:
        return self._table.fields

    def __len__(self) -> int:
        return len(self._table)

    @overload
    def __getitem__(self, key: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, key: str | slice) -> list[Any]: ...
    def __getitem__(self, key: int | str | slice) -> dict[str, Any] | list[Any]:
        if isinstance(key, str):
            return self._table.column(key)
        rows = range(len(self))
        return list(map(self._table.row, rows[key])) if isinstance(key, slice) else self._table.row(rows[key])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self._table.row, range(len(self)))

    def __repr__(self) -> str:
        return f"<scoresweep.Table {self._table.name}: {len(self):,} rows of {', '.join(self.columns)}>"

    def to_numpy(self, column: str) -> NDArray[np.float64]:
        """One column as numbers. Undefined values, and text that is no number, are NaN."""
        numbers = np.empty(len(self))
        self._table.read_numbers(column, numbers)
        return numbers

    def to_pandas(self) -> "pandas.DataFrame":
        """As in the command's CSV files, `slice` is a label, empty overall, and each column of `by` follows it."""
        import pandas

        frame = pandas.DataFrame(self._flat_columns())
        return frame.astype({name: float for name in self.columns if frame[name].isna().all()})

    def to_polars(self) -> "polars.DataFrame":
        """With the columns of `to_pandas`."""
        import polars

        return polars.DataFrame(self._flat_columns(), strict=False)

    def _flat_columns(self) -> dict[str, list[Any]]:
        flat: dict[str, list[Any]] = {}
        for name in self.columns:
            flat |= self._table.flat_slices() if name == "slice" else {name: self._table.column(name)}
        return flat


class Report:
    """Each table that was asked for is an attribute: `summary`, `points`, `grid`, `notes` and so on."""

    __slots__ = ("_result",)

    # These are for an editor's completion. `__getattr__` finds them, and any others.
    summary: Table
    points: Table
    grid: Table
    partial_roc: Table
    partial_pr: Table
    calibration: Table
    reliability: Table
    intervals: Table
    comparisons: Table
    gates: Table
    flips: Table
    periods: Table
    changes: Table
    overall: Table
    classes: Table
    averages: Table
    confusion: Table
    notes: Table

    def __init__(self, result: _core.Result) -> None:
        self._result = result

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: Table(table) for table in (*self._result.tables, self._result.notes())}

    def __getattr__(self, name: str) -> Table:
        if name[:1] == "_":
            raise AttributeError(name)
        if (table := self._result.notes() if name == "notes" else self._result.find(name)) is None:
            raise AttributeError(f"the report has no {name} table, only {', '.join(self.tables)}")
        return Table(table)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def curves(self) -> Curves:
        """One for each model and slice, after `evaluate(..., curves=True)`. `curves["v1"]` is a model's overall one."""
        return Curves(self._result.curves)

    def metric(
        self,
        name: str,
        model: str | int | None = None,
        scenario: float | None = None,
        *,
        slice: Mapping[str, Any] | None = None,
    ) -> float | None:
        """One value, such as "roc_auc", "recall@fpr=0.01" or "f1@macro"; None if it is undefined.

        As in a gate, a name may end in ".low" or ".high" after `ci`, and have ".delta" after `baseline`. `model` may be
        left out where there is only one. `scenario` is a prevalence; by default, as observed. `slice` is one such as
        `{"country": "KR"}`; by default, all rows.
        """
        if slice or name.endswith((".low", ".high", ".delta")):
            return self._look_up(name, model, scenario, slice)
        try:
            return self._result.metric(name, "" if model is None else str(model), scenario)
        except ValueError as error:
            self._advise(error, name, model, scenario)
            raise

    def best(self, name: str, scenario: float | None = None) -> str:
        """The model with the best overall value: the lowest of a loss, a cost or an error count, else the highest."""
        try:
            return self._result.best(name, scenario)
        except ValueError as error:
            self._advise(error, name, None, scenario)
            raise

    def scalars(
        self, prefix: str = "", *, scenario: float | None = None, slice: Mapping[str, Any] | None = None
    ) -> dict[str, float]:
        """Every value that `metric` can give, in a flat dict for a logger such as MLflow. Undefined values are NaN.

        "recall@fpr=0.01" becomes "recall_at_fpr_0.01". With several models, each name begins with "MODEL/".
        """
        values = self._values(scenario, slice)
        has_several = len({model for model, *_ in values}) > 1
        scalars: dict[str, float] = {}
        for model, name, ending, value in values:
            name = re.sub(r"(?<=[a-z])-(?=[a-z])", "_", name.replace("@", "_at_")) + ending.replace(".", "_")
            key = unique = prefix + "/".join(map(_plain_name, [model, name] if has_several else [name]))
            for count in itertools.count(2):
                if unique not in scalars:
                    break
                unique = f"{key}_{count}"
            scalars[unique] = math.nan if value is None else value
        return scalars

    def plot(self, kind: Literal["roc", "pr", "cost", "reliability"] = "roc", ax: Any = None) -> Any:
        """Draws each model, over all rows as observed, on matplotlib's axes or on new ones. Returns the axes."""
        return _plots.plot(self, kind, ax)

    def _values(
        self, scenario: float | None, slice: Mapping[str, Any] | None
    ) -> list[tuple[str, str, str, float | None]]:
        wanted = [(column, None if value is None else class_name(value)) for column, value in (slice or {}).items()]
        if values := _core.named_values(self._result, wanted, scenario):
            return values
        if scenario is not None and not _core.named_values(self._result, [], scenario):
            raise ValueError(f"the report has no scenario {scenario}\nevaluate with prevalence={scenario}")
        known = dict.fromkeys(str(one) for one in self._result.tables[0].column("slice") if one)
        advice = f"it has {_some_of(known)}" if known else "evaluate with by="
        raise ValueError(f"the report has no slice {slice}\n{advice}")

    def _look_up(
        self, name: str, model: object, scenario: float | None, slice: Mapping[str, Any] | None
    ) -> float | None:
        metric = re.sub(r"(\.delta)?(\.low|\.high)?$", "", name)
        ending, meaning = name[len(metric) :], _core.meaning_of_metric(metric)
        found = [
            value
            for own_model, own, own_ending, value in self._values(scenario, slice)
            if own_ending == ending
            and (model is None or own_model == str(model))
            and _core.meaning_of_metric(own) == meaning
        ]
        if len(found) > 1:
            raise ValueError(
                f'the report has {len(found)} values of "{name}"\nname the model, or read them from their table'
            )
        if found:
            return found[0]
        error = ValueError(f'the report has no "{name}"' + ("" if model is None else f' for "{model}"'))
        self._advise(error, name, model, scenario, slice)
        raise error

    def _advise(
        self,
        error: ValueError,
        name: str,
        model: object,
        scenario: float | None,
        slice: Mapping[str, Any] | None = None,
    ) -> None:
        """Says what the report has, in place of what it was asked for."""
        cause = str(error).partition("\n")[0]
        if not cause.startswith("the report has no"):
            return
        values = self._values(scenario, slice)
        models = dict.fromkeys(own for own, *_ in values)
        names = dict.fromkeys(own + ending for _, own, ending, _ in values)
        lacks = [option for word, option in _ENDINGS.items() if word in name and not any(word in own for own in names)]
        if model is not None and str(model) not in models:
            error.args = (f"{cause}\nits models are {_some_of(models)}",)
        elif lacks:
            error.args = (f"{cause}\nevaluate with {lacks[0]}",)
        else:
            error.args = (cause + (did_you_mean(name, names) or f"\nit has {_some_of(names)}"),)

    @property
    def passed(self) -> bool:
        """False if a gate of `require` failed."""
        return self._result.passed()

    def to_json(self) -> str:
        """What the command prints with `--format json`."""
        return self._result.json().decode()

    def to_dict(self) -> dict[str, Any]:
        """The same, parsed."""
        parsed: dict[str, Any] = json.loads(self._result.json())
        return parsed

    def to_text(self, all: bool = False) -> str:
        """The command's tables as text. With `all`, no model, slice or threshold is left out for length."""
        return self._result.text(all)

    def to_markdown(self, all: bool = False) -> str:
        return self._result.markdown(all)

    def __deepcopy__(self, memo: object) -> "Report":
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Report works out its cells when they are read, so it cannot be pickled: use to_dict()")

    @overload
    def to_html(self, path: None = None, all: bool = False) -> str: ...
    @overload
    def to_html(self, path: str | os.PathLike[str], all: bool = False) -> None: ...
    def to_html(self, path: str | os.PathLike[str] | None = None, all: bool = False) -> str | None:
        """Writes the page of `--html` to `path`, or returns it if there is none."""
        page = self._result.html(all)
        if path is None:
            return page
        Path(path).write_text(page, encoding="utf-8")
        return None

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str | None:
        """In a frame, which keeps the page's styles and scripts apart from the notebook's."""
        try:
            page = html.escape(self.to_html())
        except RuntimeError:  # a build without the chart library: the notebook shows the Markdown
            return None
        style = "width: 100%; height: 60rem; border: 0"
        return f'<iframe title="scoresweep report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def _repr_markdown_(self) -> str:
        return self.to_markdown()
