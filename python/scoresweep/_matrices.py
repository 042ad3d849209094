"""Which class each column of a matrix or frame stands for."""

import re
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from ._arrays import Importer, as_in_a_file
from ._columns import as_numbers
from ._core import Array
from ._inputs import named_columns

Names = Sequence[str]
_GIVE_CLASSES = "say which label each column is for with classes="


def class_name(label: Any) -> str:
    """As the command reads it from a file."""
    label = label.value if isinstance(label, Enum) else label
    label = label.item() if hasattr(label, "item") else label
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    if isinstance(label, bool):
        return str(label).lower()
    return str(int(label) if isinstance(label, float) and label.is_integer() else as_in_a_file(label))


def _value_of(name: str) -> int | str:
    """The whole number or truth that a name spells, or else the name."""
    if whole := re.fullmatch(r"(0|-?[1-9][0-9]*)(\.0)?", name):
        return int(whole[1])
    return {"true": True, "false": False}.get(name.lower(), name)


def _places(own: Sequence[Any], wanted: Sequence[Any]) -> list[int] | None:
    """Where each of `wanted` is in `own`, if the two differ only in order."""
    place_of = {key: place for place, key in enumerate(own)}
    is_same = len(own) == len(place_of) == len(wanted) and place_of.keys() == set(wanted)
    return [place_of[key] for key in wanted] if is_same else None


def positions(count: int) -> list[str]:
    return list(map(str, range(count)))


class Matrix:
    """A column for each class. It has no `names` if it is an array, or a frame with the columns 0, 1, 2 and so on."""

    def __init__(self, data: Any, what: str, importer: Importer) -> None:
        named = named_columns(data, class_name)
        self.what = what
        self._header = [name for name, _ in named or []]
        self.names: Names = [] if self._header == positions(len(self._header)) else self._header
        if named is not None:
            self.columns = [importer.column(column, what) for _, column in named]
        elif (matrix := as_numbers(data)).ndim == 2:
            self.columns = importer.columns(matrix, 1)
        else:
            raise ValueError(
                f"{what} has the shape {tuple(matrix.shape)}, but must be rows x classes\n"
                "give predicted classes as pred=, and several models as a dict; for one score a row, use evaluate"
            )

    def places_of(self, classes: Names) -> list[int] | None:
        """Those of the columns that are named as the classes, if all are."""
        return _places(self._header, classes) or _places([*map(_value_of, self._header)], [*map(_value_of, classes)])

    def in_order(self, places: list[int] | None) -> list[Array]:
        return self.columns if places is None else [self.columns[place] for place in places]


def align(
    matrices: list[Matrix], classes: Names | None, read: Callable[[Names, int], Sequence[Any]]
) -> tuple[Names, Sequence[Any], list[list[Array]]]:
    """The classes' names if they have any, the label of each, and every matrix's columns in that order.

    `read` gives the labels of so many columns with these names. Without `classes` each matrix is read as if it were
    alone, and the first with names sets the order.
    """
    if classes is not None:
        return classes, read(classes, len(classes)), [one.in_order(one.places_of(classes)) for one in matrices]
    first = next((one for one in matrices if one.names), matrices[0])
    labels = read(first.names, len(first.columns))
    aligned = []
    for one in matrices:
        places = None
        if one.names != first.names:
            places = _places(read(one.names, len(one.columns)), labels)
            if places is None or (one.names and places != one.places_of(first.names)):
                raise ValueError(
                    f"{first.what} has the columns {first.names}, but {one.what} has "
                    f"{one.names or f'{len(one.columns)} without names'}\nname them alike, or {_GIVE_CLASSES}"
                )
        aligned.append(one.in_order(places))
    return first.names, labels, aligned


def marks_of_columns(truth: Matrix, names: Names, width: int) -> Sequence[int]:
    """For multilabel data, the column of the labels that goes with each: by name, or else by position."""
    if not names and truth.names and truth.places_of(positions(width)) not in (None, list(range(width))):
        raise ValueError(f"the labels have the columns {truth.names}, but a model's have no names\n{_GIVE_CLASSES}")
    return truth.places_of(names) or _places(range(width), [*map(_value_of, names)]) or range(width)


def labels_of_columns(present: list[Any], names: Names, width: int) -> Sequence[Any]:
    """For one class in each row. `present` are the labels that occur, sorted."""
    are_positions = all(type(label) is int and 0 <= label < width for label in present)
    if not names:
        return range(width) if are_positions else _in_sorted_order(present, width)
    if not isinstance(present[0], int):
        by_name = {class_name(label): label for label in present}
        return [by_name.get(name, name) for name in names]
    values = [_value_of(name) for name in names]
    if not are_positions or any(type(value) is int for value in values):
        return values
    held = [{value, *map(float, re.findall(r"\d+(?:\.\d+)?", str(value)))} for value in values]
    if set().union(*held).issuperset(present) and not all(label in held[label] for label in present):
        raise ValueError(f"the labels could be positions in {names}, or what those names spell\n{_GIVE_CLASSES}")
    return range(width)


def _in_sorted_order(present: list[Any], width: int) -> list[Any]:
    if width == 2 and isinstance(present[0], bool):
        return [False, True]
    if width != len(present):
        raise ValueError(f"the scores have {width} columns, but the labels are {present}\n{_GIVE_CLASSES}")
    if all(str(label).isdecimal() for label in present) and present != sorted(present, key=int):
        raise ValueError(f"the labels are numbers as text, which sort in two ways\n{_GIVE_CLASSES}")
    return present
