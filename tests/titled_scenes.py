"""Small descriptions with the evidence for scene titles."""

from dataclasses import replace
from fractions import Fraction

from mp7gen.model import Cue, Description, Group, Media, Shot, Track
from mp7gen.model.baseline import build_baseline, record_cue_digests
from tests.audio_recordings import make_span


def make_track(kind, *cues, language=None, **cue_fields):
    """Return a pass's track of `cues`, each a tuple of start, end and text."""
    numbered_cues = tuple(
        Cue(f"{kind}.cue-{number}", make_span(start, end), text, **cue_fields)
        for number, (start, end, text) in enumerate(cues, 1)
    )
    return record_cue_digests(Track(kind.value, kind, numbered_cues, language, "mp7gen 0.3.0", (("source", "test"),)))


def make_description(*tracks):
    """Return a video of 90 s with `tracks`, and three scenes of two shots of 15 s."""
    shots = [Shot(f"shot-{index + 1}", make_span(15 * index, 15 * index + 15)) for index in range(6)]
    scenes = tuple(
        Group(f"scene-{index + 1}", make_span(30 * index, 30 * index + 30), tuple(shots[2 * index : 2 * index + 2]))
        for index in range(3)
    )
    media = Media(uri="harbour.mp4", sha256="ab" * 32, frame_rate=Fraction(25))
    description = Description(media, make_span(0, 90), scenes, tool="mp7gen 0.3.0", tracks=tracks)
    return replace(description, baseline=build_baseline(description))


def list_titles(description):
    return [(scene.display_title, scene.title_evidence) for scene in description.scenes]
