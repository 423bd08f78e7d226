"""Test the shot list, chapter and Opencast exports."""

import json
import re
import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import pytest
from lxml import etree

import mp7gen
from mp7gen.filesystem.tables import encode_csv
from mp7gen.model import Media
from tests.conftest import PROJECT_ROOT
from tests.export.csv_parsing import parse_csv_rows
from tests.mpeg7.examples import make_description_with_cuts, make_full_description

TITLE_WITH_SPECIAL_CHARACTERS = "a=b; #c --> <i>é</i> &\n\n[CHAPTER] \\"


def make_titled_description(title):
    """Return the full example description, with `title` on its first scene."""
    description = make_full_description()
    return replace(description, scenes=(replace(description.scenes[0], title=title), description.scenes[1]))


def run_ffprobe(data, input_format, show_option):
    command = ["ffprobe", "-v", "error", "-f", input_format, "-i", "-", show_option, "-of", "json"]
    return json.loads(subprocess.run(command, input=data, capture_output=True, check=True).stdout)


def test_shot_list_has_times_transitions_and_camera_moves():
    table = parse_csv_rows(mp7gen.export_as(make_full_description(), "csv"))
    assert [row["transition"] for row in table] == ["", "cut", "cut", "cut", "dissolve"]
    assert list(table[4].values())[:11] == [
        *("shot-5", "scene-2", "6.673333", "10.01", "3.336667", "10:00:06;20", "11:00:00;10", "A001"),
        *("dissolve", "pan-right + zoom-in", "2"),
    ]


@pytest.mark.parametrize(
    ("title", "expected_cell"),
    [("=1+1", "'=1+1"), ("+1", "'+1"), ("-1", "'-1"), ("@a", "'@a"), ("a;=1", "a;'=1"), ('é, "a=b"\nc', 'é, "a=b"\nc')],
)
def test_csv_escapes_titles_that_look_like_formulas(title, expected_cell):
    rows = parse_csv_rows(mp7gen.export_as(make_titled_description(title), "csv", level="scene"))
    assert rows[0]["title"] == expected_cell


def test_csv_leaves_numbers_unescaped_and_adds_a_bom_for_non_ascii_text():
    assert encode_csv(["a", "b"], [(-1.5, None)]) == b"a,b\r\n-1.5,\r\n"
    assert encode_csv(["é"], []) == "é\r\n".encode("utf-8-sig")


def test_webvtt_chapters_escape_markup_and_include_notes():
    assert mp7gen.export_as(make_titled_description(TITLE_WITH_SPECIAL_CHARACTERS), "vtt").decode() == (
        "WEBVTT\n\nscene-1\n00:00:00.000 --> 00:00:06.673\na=b; #c --&gt; &lt;i&gt;é&lt;/i&gt; &amp; [CHAPTER] \\\n\n"
        "scene-2\n00:00:06.673 --> 00:00:10.010\nScene 2\n\nNOTE at sea\n"
        "\nNOTE These are chapters exported by mp7gen, and not subtitles.\n"
    )


def test_chapters_are_shots_where_there_is_one_scene():
    assert mp7gen.export_as(make_description_with_cuts([0, 30, 61]), "ffmetadata").decode().split("\n\n")[1:] == [
        "[CHAPTER]\nTIMEBASE=1/30000\nSTART=0\nEND=30030\ntitle=Shot 1",
        "[CHAPTER]\nTIMEBASE=1/30000\nSTART=30030\nEND=61061\ntitle=Shot 2\n",
    ]


@pytest.mark.tools
def test_ffprobe_parses_the_chapters():
    description = make_titled_description(TITLE_WITH_SPECIAL_CHARACTERS)
    chapters = run_ffprobe(mp7gen.export_as(description, "ffmetadata"), "ffmetadata", "-show_chapters")["chapters"]
    assert [chapter["tags"]["title"].strip() for chapter in chapters] == [
        " ".join(TITLE_WITH_SPECIAL_CHARACTERS.split()),
        "Scene 2",
    ]
    assert [chapter["end"] * Fraction(chapter["time_base"]) for chapter in chapters] == [
        scene.span.end_exclusive for scene in make_full_description().scenes
    ]
    cues = run_ffprobe(mp7gen.export_as(description, "vtt"), "webvtt", "-show_packets")["packets"]
    assert [(cue["pts"], cue["duration"]) for cue in cues] == [(0, 6673), (6673, 3337)]


def test_opencast_catalog_is_flat_and_reads_back():
    data = mp7gen.export_as(replace(make_full_description(), media=Media("a b.mp4")), "opencast")
    root = etree.fromstring(data)
    assert (root.tag, root.prefix) == ("{urn:mpeg:mpeg7:schema:2001}Mpeg7", None)
    assert [decomposition.get("criteria") for decomposition in root.iter("{*}TemporalDecomposition")] == ["temporal"]
    parsed = mp7gen.read(data)
    assert [shot.span.end_exclusive * 1000 for shot in parsed.shots] == [1668, 2669, 4004, 6673, 10010]
    assert (parsed.media.uri, parsed.shots[0].annotations) == ("a%20b.mp4", ("Harbour", "Quay", "a <b> & c"))


def test_opencast_catalog_is_valid_against_the_iso_schema(shared_directory):
    data = mp7gen.export_as(make_full_description(), "opencast")
    assert mp7gen.validate(data, schema=shared_directory / "mpeg7/iso-schemas/mpeg7-v1.xsd") == []


@pytest.mark.tools
@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv"])
def test_documented_ffmpeg_chapters_command_preserves_timecode_and_tags(tmp_path, suffix):
    source_options = "-f lavfi -i testsrc=s=64x48:d=11 -f lavfi -i sine=d=11 -timecode 10:00:00:00"
    source_options += f" -metadata artist=Port -metadata:s:a language=spa reel.{suffix}"
    subprocess.run(["ffmpeg", "-v", "error", *source_options.split()], cwd=tmp_path, check=True)
    mp7gen.write_export(make_full_description(), tmp_path / "reel.ffmetadata")
    manual_text = (PROJECT_ROOT / "docs/exchange.md").read_text("utf-8")
    documented_command = re.search("^ffmpeg .*", manual_text, re.MULTILINE)[0]
    subprocess.run(
        documented_command.replace(".mp4", f".{suffix}").split(), cwd=tmp_path, check=True, capture_output=True
    )
    with av.open(str(tmp_path / f"chaptered.{suffix}")) as video:
        tags = {name.lower(): value for name, value in (video.metadata | video.streams.video[0].metadata).items()}
        assert (tags["artist"], tags["timecode"], tags["title"]) == ("Port", "10:00:00:00", "Le Havre, été")
        assert video.streams.audio[0].language == "spa"
        assert [chapter["metadata"]["title"] for chapter in video.chapters()] == ["Harbour", "Scene 2"]
