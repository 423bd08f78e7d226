"""Test that a format 1 description is still read completely. Never edit or regenerate the fixture file."""

from fractions import Fraction
from pathlib import Path

import mp7gen
from mp7gen.model import Metadata, Span

FORMAT_1_PATH = Path(__file__).with_name("format-1.xml")


def test_format_1_is_valid_and_read_completely():
    assert mp7gen.validate(FORMAT_1_PATH) == []
    description = mp7gen.read(FORMAT_1_PATH)
    assert description.metadata == Metadata(
        "S/1", "Specimens", "Four still lifes.", "2027-01", "CC0", "https://archive.example/s1", ("Generated",)
    )
    assert (description.media.start_timecode, description.media.reel) == ("10:00:00:00", "A001")
    assert (description.scenes[0].title, description.scenes[0].annotations) == ("Coins", ("From Pompeii",))
    assert [(shot.span.start, len(shot.keyframes)) for shot in description.shots] == [
        (0, 4),
        (3, 1),
        (6, 1),
        (Fraction("11.12"), 1),
    ]
    assert [move.motion for move in description.shots[1].micro_segments[0].main_moves] == ["pan-right"]
    assert description.shots[0].keyframes[0].color_layout.y[:4] == (37, 11, 10, 20)
    assert [(transition.kind, transition.span) for transition in description.transitions] == [
        ("dissolve", Span(Fraction("10.84"), Fraction("11.4")))
    ]
    assert description.lost == [Span(Fraction("13.84"), Fraction("14.84"))]
    assert (len(description.index), len(description.fingerprint)) == (4, 2817)
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def test_format_1_fingerprint_matches_its_video(samples_directory, tmp_path):
    (tmp_path / FORMAT_1_PATH.name).write_bytes(FORMAT_1_PATH.read_bytes())
    best_match = mp7gen.match(samples_directory / "specimens.mp4", tmp_path).matches[0]
    assert abs(best_match.start - best_match.query_start) < 0.2
    assert best_match.end - best_match.start > 12
