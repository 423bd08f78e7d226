"""Test that every command refuses an option that would have no effect."""

import re
import wave

import pytest
import typer

import mp7gen
from mp7gen.cli import build_application
from mp7gen.cli.option_rules import OPTION_RULES
from mp7gen.errors import OptionError
from mp7gen.model import Description, Media
from tests.store.builders import make_span


@pytest.fixture
def working_directory(tmp_path, monkeypatch, samples_directory):
    monkeypatch.chdir(tmp_path)
    mp7gen.write(Description(Media("a.wav", is_audio_only=True), make_span(0, 1)), "audio.xml")
    with wave.open("a.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    (tmp_path / "a.mp4").write_bytes((samples_directory / "clip.mp4").read_bytes())
    (tmp_path / "a.csv").write_text("id,start\n")
    (tmp_path / "a.edl").write_text("TITLE: a\n")
    return tmp_path


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("describe a.mp4 --force", "--force applies only with --output"),
        ("describe a.mp4 --rate 25", "--rate applies only to an image sequence"),
        ("describe a.wav --skip-frames", "--skip-frames applies only to a video"),
        ("edit audio.xml split 1 --rate 25", "--rate applies only to `apply`"),
        ("edit audio.xml title video a --video a.mp4", "--video applies only to an action that changes times"),
        ("edit audio.xml apply a.csv --rate 25", "--rate applies only to an EDL"),
        ("edit audio.xml apply a.edl --encoding cp1252", "--encoding applies only to a CSV file"),
        ("ingest a.mp4 --store s --encoding cp1252", "--encoding applies only with --metadata"),
        ("ingest --store s --metadata a.csv --force", "--force applies only when videos are analysed"),
        ("ingest --store s --scene-detail 2", "--scene-detail applies only to the videos that are given as sources"),
        ("match a.mp4 --store s --overwrite", "--overwrite applies only with --output or --report"),
        ("search --store s --handles 0", "--handles applies only with --clips"),
        ("search --store s --text a --pictures-model m", "--pictures-model applies only with --shows"),
        ("query 1 --store s --handles 1", "--handles applies only with --clips"),
        ("export audio.xml --to csv --overwrite", "--overwrite applies only with --output"),
        ("export --store s -o v.csv --level video --rate 25", "--rate does not apply to --level video"),
        ("keyframes audio.xml -o k --video a.wav", "--video applies only to a video"),
        ("clips audio.xml -o c --level shot --segment shot-1", "--level applies only without --segment"),
        ("clips audio.xml -o c --crf 22", "--crf applies only to a video"),
    ],
)
def test_option_without_effect_is_refused(working_directory, command_line, expected_message):
    arguments = command_line.split()
    with pytest.raises(OptionError, match=re.escape(expected_message)):
        build_application(arguments[:1])(arguments, standalone_mode=False)


def test_rules_name_only_existing_parameters():
    commands = typer.main.get_command(build_application()).commands
    for command_name, rules in OPTION_RULES.items():
        parameter_names = {parameter.name for parameter in commands[command_name].params}
        assert {name for rule in rules for name in rule.parameter_names} <= parameter_names
