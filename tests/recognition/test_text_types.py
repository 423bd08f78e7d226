"""Tests of how signs in the scene are stored, searched, exported and merged."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import mp7gen
from mp7gen.editing.merge.track_merge import update_tracks
from mp7gen.export.formats.subrip import select_transcript_track
from mp7gen.model import Cue, Span, TextType, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from mp7gen.web.transcript_view import build_transcripts

CUES = (
    Cue("writing.cue-1", Span(Fraction(0), Fraction(1)), "Harbour 1956", 0.99, text_type=TextType.SUPERIMPOSED),
    Cue("writing.cue-2", Span(Fraction(1), Fraction(2)), "Bakery", 0.98, text_type=TextType.SCENE),
    Cue("writing.cue-3", Span(Fraction(2), Fraction(3)), "Unknown type", 0.97),
)


def build_track(cues):
    return record_cue_digests(Track("writing", TrackKind.WRITING, cues, tool="mp7gen", settings=(("model", "ocr"),)))


@pytest.fixture(scope="module")
def description():
    sample = mp7gen.read(Path(__file__).parents[2] / "samples" / "tour.mp4.xml")
    return replace(sample, tracks=(build_track(CUES),))


def test_text_type_is_stored_and_signs_are_searchable(description, tmp_path):
    path = tmp_path / "tour.mp4.xml"
    mp7gen.write(description, path)
    assert 'xsi:type="VideoTextType" textType="scene"' in path.read_text(encoding="utf-8")
    assert not mp7gen.validate(path)
    assert mp7gen.read(path).tracks[0].cues == CUES
    assert [hit.start for hit in mp7gen.search(tmp_path, written="bakery")] == [1]


def test_transcripts_and_exports_omit_signs_unless_selected(description):
    assert [line.text for line in build_transcripts(description)[0].lines] == ["Harbour 1956", "Unknown type"]
    assert select_transcript_track(description, "writing").cues == (CUES[0], CUES[2])
    assert select_transcript_track(description, "signs").cues == (CUES[1],)


def test_manual_text_type_survives_a_new_run(description):
    cues = (replace(CUES[0], text_type=TextType.SCENE), replace(CUES[1], text_type=TextType.SUPERIMPOSED), CUES[2])
    edited = replace(description, tracks=(replace(description.tracks[0], cues=cues),))
    assert update_tracks(edited, (build_track(CUES),)).tracks[0].cues == cues


def test_cue_deleted_before_it_had_a_text_type_stays_deleted(description):
    untyped_track = build_track(tuple(replace(cue, text_type=None) for cue in CUES))
    edited = replace(description, tracks=(replace(untyped_track, cues=untyped_track.cues[::2]),))
    assert update_tracks(edited, (build_track(CUES),)).tracks[0].cues == CUES[::2]
