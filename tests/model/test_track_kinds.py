"""Test the registry of track kinds, and the accessors for a track's settings."""

from fractions import Fraction

import pytest

from mp7gen.model import Cue, Description, Media, Span, Track, TrackKind, TrackSetting
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.mpeg7.write.description_writer import to_xml


def test_every_track_kind_has_a_spec():
    assert set(TRACK_KIND_SPECS) == set(TrackKind)


@pytest.mark.parametrize("kind", TrackKind)
def test_every_track_kind_round_trips_through_xml(kind):
    cue = Cue("cue-1", Span(Fraction(1), Fraction(2)), "harbour", confidence=0.5)
    track = Track("track-1", kind, (cue,), language="en", tool="a tool")
    description = Description(Media(uri="a.mp4"), Span(Fraction(0), Fraction(3)), tracks=(track,))
    assert read(to_xml(description)).tracks == (track,)


def test_track_accessors_read_the_stored_setting_names():
    stored_names = "model", "weights", "source", "source-digest", "problem", "outdated"
    track = Track("speech", TrackKind.SPEECH, settings=tuple((name, name.upper()) for name in stored_names))
    values = track.model, track.weights, track.source, track.source_digest, track.problem, track.is_outdated
    assert values == ("MODEL", "WEIGHTS", "SOURCE", "SOURCE-DIGEST", "PROBLEM", True)


def test_marking_a_track_outdated_twice_stores_one_setting():
    track = Track("speech", TrackKind.SPEECH, settings=((TrackSetting.MODEL, "a model"),))
    assert not track.is_outdated
    assert track.mark_outdated().mark_outdated().settings == (("model", "a model"), ("outdated", "true"))
