"""The results of an evaluation."""

import html
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, overload

import numpy as np
from numpy.typing import NDArray

from . import _core

if TYPE_CHECKING:
    import pandas
    import polars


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
    def curves(self) -> list[_core.Curve]:
        """One for each model and slice, after `evaluate(..., curves=True)`."""
        return self._result.curves

    def metric(self, name: str, model: str | int | None = None, scenario: float | None = None) -> float | None:
        """An overall value, such as "roc_auc", "recall@fpr=0.01" or "f1@macro"; None if it is undefined.

        `model` may be left out where there is only one. `scenario` is a prevalence; by default, as observed.
        """
        return self._result.metric(name, "" if model is None else str(model), scenario)

    def best(self, name: str, scenario: float | None = None) -> str:
        """The model with the best overall value: the lowest of a loss, a cost or an error count, else the highest."""
        return self._result.best(name, scenario)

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
        """What the command prints. With `all`, no model, slice or threshold is left out for length."""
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
