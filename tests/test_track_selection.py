"""People's subtitles are preferred to recognised speech, if they are complete and in the spoken language."""

from dataclasses import replace

import pytest

import mp7gen
from mp7gen.cli import export
from mp7gen.model import Metadata
from mp7gen.track_selection import select_transcript_track
from mp7gen.web.transcript_view import build_transcripts
from tests.cue_examples import build_cue, build_description, build_track


def build_lines(track_id, text, count=4, **settings):
    return build_track(track_id, *(build_cue(10 * i, 10 * i + 3, text) for i in range(count)), **settings)


def correct_cues(track, count):
    return replace(track, cues=(*(replace(cue, text="Webb") for cue in track.cues[:count]), *track.cues[count:]))


SPEECH = build_lines("speech", "the web space telescope")
ENGLISH = build_lines("subtitles-1", "The Webb Space Telescope", language="en-GB")
FRENCH = build_lines("subtitles-2", "Le télescope spatial Webb", language="fr")
FORCED = build_lines("subtitles-3", "The Webb Space Telescope", forced="true")
PARTIAL = build_lines("subtitles-4", "The Webb Space Telescope", 1)


@pytest.mark.parametrize(
    ("tracks", "expected"),
    [
        ([SPEECH, FORCED, PARTIAL, FRENCH, ENGLISH], ENGLISH),
        ([SPEECH, FORCED, PARTIAL, FRENCH], SPEECH),
        ([SPEECH, replace(ENGLISH, language=None)], ENGLISH),
        ([SPEECH, replace(FRENCH, language=None)], SPEECH),
        ([replace(SPEECH, language="cy"), ENGLISH], ENGLISH),
        ([replace(correct_cues(SPEECH, 1)), ENGLISH], ENGLISH),
        ([ENGLISH, correct_cues(SPEECH, 3)], SPEECH),
        ([FORCED, PARTIAL, FRENCH], FRENCH),
        ([FRENCH, ENGLISH], ENGLISH),
        ([replace(PARTIAL, id="speech", kind=SPEECH.kind, settings=(("manual", "true"),), digests=()), FRENCH], FRENCH),
    ],
)
def test_default_track_of_exports_and_pages(tracks, expected):
    description = replace(build_description(*tracks), metadata=Metadata(languages=("en",)))
    assert select_transcript_track(description).id == build_transcripts(description)[0].id == expected.id


@pytest.mark.parametrize(
    ("selector", "expected"),
    [("speech", SPEECH), ("subtitles", ENGLISH), ("subtitles-3", FORCED), ("fre", FRENCH), ("EN", ENGLISH)],
)
def test_selector_names_the_best_matching_track(selector, expected):
    assert select_transcript_track(build_description(SPEECH, FORCED, FRENCH, ENGLISH), selector) == expected


@pytest.mark.parametrize("to", ["srt", "captions", "txt", "iiif"])
def test_every_transcript_format_follows_the_choice(to, tmp_path):
    description = build_description(correct_cues(SPEECH, 1), ENGLISH)
    assert b"web space" in mp7gen.export_as(description, to, track="speech")
    assert "pass --track speech" in mp7gen.write_export(description, tmp_path / "out", to)[0]
    assert b"web space" not in (tmp_path / "out").read_bytes()


def test_export_to_standard_output_warns_about_omitted_corrections(tmp_path, capsys):
    mp7gen.write(build_description(correct_cues(SPEECH, 1), ENGLISH), tmp_path / "a.xml")
    with pytest.raises(SystemExit):
        export.run_command(tmp_path / "a.xml", to="txt")
    assert "pass --track speech" in capsys.readouterr().err
