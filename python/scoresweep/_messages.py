"""Rewords the engine's errors and notes, which speak of the command, for callers from Python."""

import difflib
import functools
import re
from collections.abc import Callable, Iterable, Mapping

from ._options import BinaryOptions, ClassOptions, MonitorOptions

_FLAGS = {
    name for name, kind in (BinaryOptions.__annotations__ | ClassOptions.__annotations__).items() if kind == bool | None
}
_OWN_KEYWORDS = ("weight", "by", "group", "pred", "ignore_index", "thresholds_from", "curves")
_KEYWORDS = {
    *BinaryOptions.__annotations__,
    *ClassOptions.__annotations__,
    *MonitorOptions.__annotations__,
    *_OWN_KEYWORDS,
}
# What other libraries call our keywords and metrics.
_SYNONYMS = {
    "sample_weight": "weight",
    "weights": "weight",
    "pos_label": "positive",
    "groups": "group",
    "n_jobs": "threads",
    "random_state": "seed",
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "ap": "average_precision",
    "auprc": "average_precision",
    "pr_auc": "average_precision",
    "tpr": "recall",
}

# Users' text in quotes, which stays as it is, or else an option with what follows it.
_OPTION = re.compile(r"""
    "(?:[^"\\]|\\.)*"
    | (?P<example>as\ in\ |such\ as\ )? (?<![\w-]) --(?P<name>[a-z][a-z-]*[a-z])
      (?:\ (?P<value> '[^']*' | "(?:[^"\\]|\\.)*" | (?(example)|(?=\d|[^\s,;]*[=<>]|max-|min-)) \S*[^\s,;:] ))?
    """, re.VERBOSE)  # fmt: skip
_LABEL_ERROR = re.compile(r'row [\d,]+: (the label (for .* )?is|column "label" has)')


@functools.lru_cache  # many slices may have the same note
def in_python_terms(message: str) -> str:
    """With `at="fpr=0.01"` for `--at fpr=0.01`. The native module calls this for its errors and notes."""

    def as_keyword(found: re.Match[str]) -> str:
        name, value = (found["name"] or "").replace("-", "_"), found["value"]
        if name not in _KEYWORDS:
            return found[0]
        lead = found["example"] or ""
        if name in _FLAGS or name == "curves" or value is None:
            is_added = name in _FLAGS and message.endswith("add ", 0, found.start())
            return lead + (f"{name}=True" if is_added else f"`{name}`") + (f" {value}" if value else "")
        is_literal = value[0] in "'\"" or re.fullmatch(r"[\d.]+(e-?\d+)?", value)
        return f"{lead}{name}={value}" if is_literal else f'{lead}{name}="{value}"'

    return _OPTION.sub(as_keyword, message)


def with_report_methods(text: str) -> str:
    """The native module calls this for a sentence of a report that says how to see more."""
    methods = {"--all": "to_text(all=True)", "--html": "to_html()", "--out DIR": "to_json()"}
    return re.sub(rf"(?<= )({'|'.join(methods)})(?= )", lambda found: methods[found[0]], text)


def did_you_mean(typed: str, choices: Iterable[str], synonyms: Mapping[str, str] = _SYNONYMS) -> str:
    """A line that names the nearest of `choices`, or nothing."""
    choices = list(choices)
    word = re.split("[@.]", typed)[0]
    meant = synonyms.get(word.lower(), word) + typed[len(word) :]
    near = [choice for choice in choices if choice.startswith(meant + "@")]
    near = [meant] if meant in choices else near or difflib.get_close_matches(meant, choices, 1, 0.7)
    return f"\ndid you mean {near[0]!r}?" if near else ""


def unknown_keyword(keyword: str, for_classes: bool) -> str:
    """The native module calls this for the message of its TypeError."""
    known = [*(ClassOptions if for_classes else BinaryOptions).__annotations__, "weight", "by", "group", "curves"]
    known += ["pred", "classes", "thresholds_from"] if for_classes else ["ignore_index", "thresholds_from"]
    advice = did_you_mean(keyword, known) or f"\nthe keywords are {', '.join(sorted(known))}"
    return f"unexpected keyword argument {keyword!r}{advice}"


def advise_on_labels(error: ValueError, advice: str) -> None:
    """If a label is at fault, puts this advice in place of the engine's."""
    cause = str(error).partition("\n")[0]
    if _LABEL_ERROR.match(cause):
        error.args = (f"{cause}\n{advice}",)


def renumber_row(error: ValueError, as_given: Callable[[int], int]) -> None:
    """Makes the error name the caller's row, where the engine saw only some of them."""

    def renumbered(found: re.Match[str]) -> str:
        return f"row {as_given(int(found[1].replace(',', '')) - 1) + 1:,}:"

    error.args = (re.sub(r"^row ([\d,]+):", renumbered, str(error)),)
