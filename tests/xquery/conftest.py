"""A small store with known answers."""

from dataclasses import replace
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.model import Creator, Cue, Metadata, Span, Stretch, StretchKind, Track, TrackKind


def make_track(kind, *rows):
    """Return a track from rows of (start, end, text, speaker)."""
    cues = (
        Cue(f"{kind}-cue-{index}", Span(Fraction(start), Fraction(end)), text, speaker=speaker)
        for index, (start, end, text, speaker) in enumerate(rows)
    )
    return Track(f"{kind}-track", kind, tuple(cues), tool="mp7gen")


@pytest.fixture(scope="session")
def descriptions(samples_directory):
    """Descriptions by file name: one at 25 fps, and one with drop-frame timecode that jumps and passes midnight."""
    tour = replace(mp7gen.read(samples_directory / "tour.mp4.xml"), originals=(), baseline=None)
    creators = (Creator("Harbour Films", "producer"),)
    harbour = replace(
        tour,
        media=replace(tour.media, uri=(samples_directory / "tour.mp4").as_uri(), start_timecode="10:00:00:00"),
        metadata=Metadata(
            "A/1",
            "=Quai à l'aube",
            date="1934-05",
            rights="Free",
            genres=("newsreel",),
            creators=creators,
            fields=(("shelf", "B 7"),),
        ),
        stretches=(Stretch("stretch-1", Span(Fraction(2), Fraction(7, 2)), StretchKind.SNOW),),
        tracks=(
            make_track(
                TrackKind.SPEECH, (0, "3.24", "The café opens.", "Host"), ("3.24", 29, "A harbour, at last", "Guest")
            ),
            make_track(TrackKind.WRITING, (0, 10, "NEWS", None)),
            make_track(TrackKind.AUDIO, (4, "6.4", "music", None), ("6.4", 9, "speech", None)),
        ),
    )
    tape_media = replace(
        tour.media,
        frame_rate=Fraction(30000, 1001),
        start_timecode="23:59:50;00",
        timecode_jumps=((tour.shots[-2].span.start, "01:08:59;10"),),
    )
    tape = replace(tour, media=tape_media, metadata=Metadata(date="1951", creators=creators))
    return {"harbour.xml": harbour, "tape é.xml": tape}


@pytest.fixture(scope="session")
def archive(descriptions, tmp_path_factory):
    """A store of `descriptions`. Tests must not change it."""
    directory = tmp_path_factory.mktemp("archive")
    for name, description in descriptions.items():
        (directory / name).write_bytes(mp7gen.to_xml(description))
    return directory
