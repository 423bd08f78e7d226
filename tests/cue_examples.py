"""Builders of small descriptions with tracks."""

from dataclasses import replace
from fractions import Fraction

from mp7gen.model import Cue, Span, Track, TrackKind, Word
from mp7gen.model.baseline import record_cue_digests
from tests.mpeg7.examples import make_description_with_cuts


def build_cue(start, end, text, **fields):
    return Cue("", Span(Fraction(str(start)), Fraction(str(end))), text, **fields)


def build_timed_cue(start, text, word_ms=300, pause_ms=0, **fields):
    """Return a cue whose words each last `word_ms`, with `pause_ms` between them."""
    step_ms = word_ms + pause_ms
    words = tuple(Word(word, index * step_ms, index * step_ms + word_ms) for index, word in enumerate(text.split()))
    return build_cue(start, Fraction(str(start)) + Fraction(words[-1].end_ms, 1000), text, words=words, **fields)


def build_track(track_id, *cues, language="en", **settings):
    """Return a track as a pass writes it. `track_id` starts with its kind."""
    kind = TrackKind(track_id.partition("-")[0])
    settings = ({"model": "whisper"} if kind is TrackKind.SPEECH else {"source": f".{track_id}.srt"}) | settings
    cues = tuple(replace(cue, id=f"{track_id}.cue-{number}") for number, cue in enumerate(cues, 1))
    return record_cue_digests(Track(track_id, kind, cues, language, "mp7gen", tuple(settings.items())))


def build_description(*tracks):
    """Return a description of 100 seconds."""
    return replace(make_description_with_cuts([0, 2500], Fraction(25)), tracks=tracks)


def list_cues(track):
    return [(float(cue.span.start), float(cue.span.end_exclusive), cue.text) for cue in track.cues]
