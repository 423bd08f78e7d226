"""Tests of `mp7gen show`."""

import json
import os
import re
from dataclasses import replace

import pytest

import mp7gen
from mp7gen.export.results.outline_text import render_outline_text
from mp7gen.model import Metadata
from tests.mpeg7.examples import make_description_with_cuts, make_full_description


@pytest.fixture
def description_path(tmp_path):
    mp7gen.write(make_full_description(), tmp_path / "a.xml")
    return tmp_path / "a.xml"


def test_the_tree_has_timecodes_transitions_moves_and_lost_time(run_cli, description_path):
    lines = [" ".join(line.split()) for line in run_cli("show", description_path).stdout.decode().splitlines()]
    assert 'scene-1 10:00:00;00 10:00:06;20 6.67 s "Harbour"' in lines
    assert "│ └─ shot-3 10:00:02;20 10:00:04;00 1.33 s cut (person)" in lines
    assert "└─ shot-5 10:00:06;20 11:00:00;10 3.34 s dissolve 0.67 s [slow] (person)" in lines
    assert "├─ pan-right + zoom-in 10:00:06;20 10:00:08;10 1.67 s" in lines
    assert "Incomplete: 0.50 s of pictures could not be read, in 1 place" in lines


def test_json_is_one_line_in_seconds(run_cli, description_path):
    (line,) = run_cli("show", "--json", description_path).stdout.splitlines()
    outline = json.loads(line)
    shot = outline["scenes"][1]["children"][0]
    assert (shot["id"], shot["end"], shot["start_timecode"], shot["transition"]) == (
        "shot-5",
        10.01,
        "10:00:06;20",
        "dissolve",
    )
    assert shot["micro_segments"][0]["motions"] == ["pan-right", "zoom-in"]
    assert outline["index"][0] == {"id": "cluster-1", "shots": ["shot-1", "shot-2", "shot-4"]}


def test_control_characters_are_escaped_and_no_frame_rate_gives_clock_times():
    text = render_outline_text(
        replace(make_description_with_cuts([0, 30], frame_rate=None), metadata=Metadata(title="a\x1b[2J\x9bb"))
    ).decode()
    assert text.startswith("a\\x1b[2J\\x9bb - reel.mov\n")
    assert "00:00:00.000  00:00:01.001" in text


def test_non_xml_file_gives_a_one_line_error(run_cli, samples_directory):
    result = run_cli("show", samples_directory / "tour.mp4")
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (2, b"", 1)
    assert b"tour.mp4:1: not well-formed XML" in result.stderr
    assert b"run `mp7gen describe`" in result.stderr


@pytest.mark.parametrize("command", ["show", "validate"])
def test_no_heavy_library_is_imported(run_cli, description_path, command):
    result = run_cli(command, description_path, env=os.environ | {"PYTHONVERBOSE": "1"})
    imported_modules = set(re.findall(r"^import '(\w+)", result.stderr.decode(), re.MULTILINE))
    assert "lxml" in imported_modules
    assert not imported_modules & {"av", "cv2", "numpy", "xmlschema", "opentimelineio"}
