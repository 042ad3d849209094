"""The typed keywords, and errors in Python's terms."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import scoresweep as ss
from scoresweep import _core, _messages, _options


@pytest.mark.parametrize(
    ("function", "command", "options", "own"),
    [
        (ss.monitor, "monitor", _options.MonitorOptions, {"weight", "by", "group"}),
        (ss.evaluate, "eval", _options.BinaryOptions, {"weight", "by", "group"}),
        # The last two are in the table only to be refused with a reason.
        (
            ss.evaluate_classes,
            "classes",
            _options.ClassOptions,
            {"weight", "by", "group", "pred", "counts", "negative_rate"},
        ),
    ],
)
def test_the_keywords_are_the_commands_options(function, command, options, own):
    names = {name.replace("-", "_") for name in _core.option_names(command)}
    assert set(options.__annotations__) == names - own
    assert set(options.__annotations__) < set(inspect.signature(function).parameters)


def test_mypy_checks_the_keywords(tmp_path):
    lines = [
        "import scoresweep as ss",
        "ss.evaluate([0], [1], at=['max-f1'], prevalence=[0.1], cost={'fn': 2, 'fp': 1}).summary.to_numpy('rows')",
        "ss.evaluate([0], [1], prevalance=0.1)",
        "ss.Accumulator().compute(hull='yes')",
        "ss.evaluate_classes([0], pred=[1], zero_division=2)",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    environment = os.environ | {"MYPYPATH": str(Path(__file__).parents[2] / "python"), "PYTHONPATH": ""}
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--follow-imports=silent",
        "--no-site-packages",
        "--ignore-missing-imports",
        "use.py",
    ]
    found = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in found.splitlines() if ": error:" in line] == ["3", "4", "5"]


@pytest.mark.parametrize(
    ("typed", "meant"), [("prevalance", "prevalence"), ("sample_weight", "weight"), ("pos_label", "positive")]
)
def test_a_near_miss_is_named(typed, meant):
    with pytest.raises(TypeError, match=f"'{typed}'\ndid you mean '{meant}'"):
        ss.evaluate([0, 1], [0.1, 0.2], **{typed: 1})


def test_an_unknown_keyword_lists_the_known():
    with pytest.raises(TypeError, match=r"the keywords are .*zero_division"):
        ss.evaluate_classes([0, 1], pred=[0, 1], colour=1)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("if they are log-odds, add --logits", "if they are log-odds, add logits=True"),
        ("add --cost, such as --cost fn=100,fp=5", 'add `cost`, such as cost="fn=100,fp=5"'),
        (
            "--at max-fbeta needs a beta\nadd --beta, such as --beta 2",
            'at="max-fbeta" needs a beta\nadd `beta`, such as beta=2',
        ),
        ("as in --label harmful", 'as in label="harmful"'),
        ("--negative '*' takes all the rest", "negative='*' takes all the rest"),
        ('--max-fpr takes a number, not "--at 1"', '`max_fpr` takes a number, not "--at 1"'),
        ("a--by.csv and --save-tally", "a--by.csv and --save-tally"),
    ],
)
def test_options_become_keywords(message, expected):
    assert _messages.in_python_terms(message) == expected


def test_the_engines_errors_are_reworded():
    with pytest.raises(ValueError, match="add logits=True"):
        ss.evaluate([0, 1], [-3.0, 2.0], calibration=True)


def test_notes_and_hints_name_keywords_and_methods():
    labels, scores = [0, 1] * 100 + [1], [0.9, 0.1] * 100 + [None]
    report = ss.evaluate(labels, scores, by={"user": [row // 2 for row in range(201)]}, drop_missing=True)
    messages = [note["message"] for note in report.notes]
    assert "ROC-AUC is well below 0.5; if lower scores mean positive, say so with `lower`" in messages
    assert any(message.startswith("`drop_missing` left out 1 of 201 rows") for message in messages)
    assert "to_text(all=True)" in report.to_text()
    assert not re.search(r" --[a-z]", report.to_text())
