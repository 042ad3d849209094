import pytest


def assert_same_tables(report, expected):
    """Every table of two reports, or of their dicts, has the same rows."""
    report, expected = (one if isinstance(one, dict) else one.to_dict() for one in (report, expected))
    assert report["settings"]["tables"] == expected["settings"]["tables"]
    for name in expected["settings"]["tables"]:
        assert len(report[name]) == len(expected[name]), name
        for row, expected_row in zip(report[name], expected[name], strict=True):
            assert row["slice"] == expected_row["slice"], name
            assert row | {"slice": None} == pytest.approx(expected_row | {"slice": None}, rel=1e-11), name
