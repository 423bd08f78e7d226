"""Tests of `mp7gen export`."""

import pytest

import mp7gen
from tests.mpeg7.examples import make_description_with_cuts


@pytest.fixture
def working_directory(tmp_path):
    mp7gen.write(make_description_with_cuts([0, 30, 60]), tmp_path / "a.xml")
    (tmp_path / "reel.mov").write_bytes(b"pictures")
    return tmp_path


def test_output_suffix_selects_the_format(run_cli, working_directory):
    assert run_cli("export", "a.xml", "-o", "a.EDL", cwd=working_directory).returncode == 0
    assert (working_directory / "a.EDL").read_bytes() == run_cli(
        "export", "a.xml", "--to", "edl", cwd=working_directory
    ).stdout
    assert (working_directory / "a.EDL").read_text().startswith("TITLE: reel.mov\nFCM: NON-DROP FRAME\n")


@pytest.mark.parametrize(
    "options", [("--to", "csv", "-o", "a.xml"), ("--to", "csv", "-o", "reel.mov"), ("-o", "a.docx")]
)
def test_rejected_output_gives_a_one_line_error_and_changes_no_file(run_cli, working_directory, options):
    original_contents = {path: path.read_bytes() for path in working_directory.iterdir()}
    result = run_cli("export", "a.xml", *options, cwd=working_directory)
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == original_contents


def test_track_without_cues_is_named_instead_of_the_transcript(run_cli, working_directory):
    mp7gen.edit(working_directory / "a.xml", "add-cue", "writing", 0, 1, "The end")
    result = run_cli("export", "a.xml", "--to", "srt", "--track", "signs", cwd=working_directory)
    assert result.returncode == 1
    assert b"--track signs selects no cues" in result.stderr
