"""Build stored descriptions that have tracks of text."""

from dataclasses import replace

import mp7gen
from mp7gen.model import Cue, Metadata, Track
from tests.store.builders import make_span, make_static_description

CUE_SECONDS = 2


def make_track(kind, texts, language=None, cue_seconds=CUE_SECONDS, step_seconds=CUE_SECONDS):
    cues = (
        Cue(f"{kind}.cue-{index + 1}", make_span(index * step_seconds, index * step_seconds + cue_seconds), text)
        for index, text in enumerate(texts)
    )
    return Track(str(kind), kind, tuple(cues), language)


def write_tracks(store, name, *tracks, shot_count=4, shot_seconds=CUE_SECONDS, **metadata):
    description = make_static_description(f"{name}.mp4", *[0] * shot_count, shot_seconds=shot_seconds)
    mp7gen.write(replace(description, tracks=tracks, metadata=Metadata(**metadata)), store / f"{name}.xml")
