"""Test the behaviour that all export formats share."""

from dataclasses import replace
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.description_export import NoTranscriptError
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.filesystem.output_receipts import find_receipt
from mp7gen.model import Cue, Description, Media, Span, Track, TrackKind
from tests.mpeg7.examples import make_full_description, make_span

SEGMENT_FORMATS = [name for name, item in EXPORT_FORMATS.items() if not item.needs_transcript and name != "oai_dc"]
DESCRIPTION_WITHOUT_SHOTS = Description(Media(frame_rate=Fraction(25)), Span(Fraction(0), Fraction(7)))
SUBTITLES = Track("subtitles-1", TrackKind.SUBTITLES, (Cue("cue-1", make_span(0, 30), "Hello"),), "en")


def list_levels(format_names):
    """Return (format name, level) pairs, with the level None for a format that has no levels."""
    return [
        (name, level)
        for name in format_names
        for level in (("shot", "scene") if "level" in EXPORT_FORMATS[name].option_names else (None,))
    ]


@pytest.mark.parametrize(("to", "level"), list_levels(EXPORT_FORMATS))
def test_every_format_overwrites_its_own_output(tmp_path, to, level):
    output_path = tmp_path / f"reel{EXPORT_FORMATS[to].suffix}"
    for description in make_full_description(), DESCRIPTION_WITHOUT_SHOTS, make_full_description():
        mp7gen.write_export(replace(description, tracks=(SUBTITLES,)), output_path, level=level)
        assert find_receipt(output_path)


@pytest.mark.parametrize("to", EXPORT_FORMATS)
def test_no_format_overwrites_the_output_of_another(tmp_path, to):
    description = replace(make_full_description(), tracks=(SUBTITLES,))
    (tmp_path / "out").write_bytes(mp7gen.export_as(description, to))
    for other_format in EXPORT_FORMATS.keys() - {to}:
        with pytest.raises(OptionError, match="would replace"):
            mp7gen.write_export(description, tmp_path / "out", other_format)


@pytest.mark.parametrize("to", [name for name in SEGMENT_FORMATS if name != "mpeg7"])
def test_description_without_shots_exports_the_whole_video(to):
    assert b"whole" in mp7gen.export_as(DESCRIPTION_WITHOUT_SHOTS, to).lower()


@pytest.mark.parametrize(("to", "level"), list_levels(SEGMENT_FORMATS))
def test_scene_title_and_annotations_appear_in_every_format(to, level):
    description = make_full_description()
    scene = replace(description.scenes[1], title="Regatta", annotations=("Becalmed",))
    data = mp7gen.export_as(replace(description, scenes=(description.scenes[0], scene)), to, level=level)
    assert b"Regatta" in data and b"Becalmed" in data


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        ({"to": "aaf"}, "must be one of otio, edl, .*, got 'aaf'"),
        ({"to": None}, "out: the suffix selects no format"),
        ({"level": "reel"}, "level must be shot or scene, got 'reel'"),
        ({"rate": "0"}, "frame rate"),
        ({"to": "pbcore", "rate": 25}, "--rate does not apply to pbcore; it applies only to otio, edl, csv"),
        ({"to": "srt", "level": "shot"}, "--level does not apply to srt"),
        ({"to": "edl", "track": "speech"}, "--track does not apply to edl"),
        ({"to": "vtt", "track": "speech", "level": "shot"}, "cannot be combined with --track"),
        ({"base_url": "https://example.org/"}, "--base-url does not apply to csv; it applies only to iiif"),
        ({"publish_field": "can"}, "--publish-field does not apply to csv"),
    ],
)
def test_invalid_option_error_lists_the_valid_values(tmp_path, options, expected_error):
    with pytest.raises(OptionError, match=expected_error):
        mp7gen.write_export(make_full_description(), tmp_path / "out", **{"to": "csv"} | options)


def test_missing_transcript_writes_no_file(tmp_path):
    with pytest.raises(NoTranscriptError):
        mp7gen.write_export(DESCRIPTION_WITHOUT_SHOTS, tmp_path / "reel.srt")
    assert list(tmp_path.iterdir()) == []


def test_command_warns_about_a_manifest_without_output_or_base_url(run_cli, samples_directory):
    result = run_cli("export", samples_directory / "tour.mp4.xml", "--to", "iiif")
    thumbnails_warning, base_url_warning = result.stderr.decode().splitlines()
    assert (result.returncode, "-o" in thumbnails_warning, "--base-url" in base_url_warning) == (0, True, True)


def test_vtt_with_a_track_gives_captions():
    description = replace(DESCRIPTION_WITHOUT_SHOTS, tracks=(SUBTITLES,))
    assert b"Hello" not in mp7gen.export_as(description, "vtt")
    assert b"Hello" in mp7gen.export_as(description, "vtt", track="en")
