"""Tests of `mp7gen compare`."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from typer.testing import CliRunner

import mp7gen
from mp7gen.cli import build_application
from mp7gen.errors import Mp7genError
from mp7gen.model import Span, Stretch, StretchKind
from tests.identify.synthetic_footage import make_description, make_footage, write_y4m

FRAMES_A = make_footage(1)
FRAMES_B = np.concatenate([FRAMES_A[:75], FRAMES_A[150:225], make_footage(8)[:50], FRAMES_A[225:]])


@pytest.fixture(scope="module")
def versions_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("versions")
    mp7gen.write(
        make_description("master.mov", FRAMES_A, cuts=[75, 150, 225], start_timecode="10:00:00:00"), directory / "a.xml"
    )
    mp7gen.write(make_description("other.mov", make_footage(8)[150:]), directory / "other.xml")
    mp7gen.write(mp7gen.describe(write_y4m(directory / "b.y4m", FRAMES_B), uri="b.y4m"), directory / "b.xml")
    return directory


@pytest.fixture
def run_compare(versions_directory, monkeypatch):
    monkeypatch.chdir(versions_directory)
    return lambda *arguments: CliRunner().invoke(
        build_application(["compare"]), ["compare", *map(str, arguments)], catch_exceptions=False
    )


def test_table_compares_a_description_with_a_video(run_compare):
    result = run_compare("a.xml", "b.y4m")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert (result.exit_code, lines[:2], lines[-1]) == (
        0,
        ["A: a.xml", "B: b.y4m"],
        "1 removed (3.0 s), 1 added (2.0 s)",
    )
    assert lines[4] == "removed 3.00 s 00:00:03.000 - 00:00:06.000 [10:00:03:00 - 10:00:06:00] at 00:00:03.000"


def test_json_has_an_object_for_each_passage(run_compare):
    passages = [json.loads(line) for line in run_compare("a.xml", "b.xml", "--json").stdout.splitlines()]
    assert [passage["change"] for passage in passages] == ["same", "removed", "same", "added", "same"]
    assert [passages[3][key] for key in ("a_start", "a_end", "b_start", "b_end")] == [9, 9, 6, 8]


def test_the_edl_rebuilds_b_from_a(run_compare, tmp_path):
    run_compare("a.xml", "b.xml", "--edl", tmp_path / "b.edl")
    text = (tmp_path / "b.edl").read_text()
    assert [line.split()[-4:] for line in text.splitlines() if line[:3].isdigit()] == [
        ["10:00:00:00", "10:00:03:00", "01:00:00:00", "01:00:03:00"],
        ["10:00:06:00", "10:00:09:00", "01:00:03:00", "01:00:06:00"],
        ["00:00:06:00", "00:00:08:00", "01:00:06:00", "01:00:08:00"],
        ["10:00:09:00", "10:00:12:00", "01:00:08:00", "01:00:11:00"],
    ]
    assert "removed before it: A 00:00:03.000 - 00:00:06.000" in text.split("\n002")[1].split("\n003")[0]


def test_exit_status_is_1_with_nothing_in_common_and_3_with_corruption(run_compare, tmp_path):
    result = run_compare("a.xml", "other.xml")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "No footage in common")
    lost_stretch = Stretch("stretch-1", Span(Fraction(1), Fraction(2)), StretchKind.LOST)
    mp7gen.write(replace(mp7gen.read("a.xml"), stretches=(lost_stretch,)), tmp_path / "damaged.xml")
    result = run_compare(tmp_path / "damaged.xml", "b.xml")
    assert (result.exit_code, "unreadable from 00:00:01.000" in result.stderr) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("b.y4m", "missing.mov"), "missing.mov: No such file"),
        (("a.xml", "b.y4m", "--edl", "b.y4m"), "the output is an EDL"),
        (("a.xml", "b.xml", "--report", "a.xml"), "the output is an HTML page"),
        (("a.xml", "b.xml", "--report", "both", "--edl", "both"), "must be different files"),
    ],
)
def test_invalid_input_is_rejected(run_compare, arguments, expected_message):
    with pytest.raises(Mp7genError, match=expected_message):
        run_compare(*arguments)
