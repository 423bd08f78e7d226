"""Test the SCC and MCC sidecars."""

from fractions import Fraction

import pytest

from mp7gen.model import Media, Span
from mp7gen.video.subtitles.sidecar_tracks import read_sidecar_tracks
from tests.video.captions import caption_bytes as encoders
from tests.video.captions.caption_bytes import RATE, list_cues


def read_tracks(directory, name, text, start_timecode=None, rate=RATE):
    (directory / "a.mov").touch()
    (directory / name).write_text(text, encoding="utf-8")
    media = Media(uri="a.mov", frame_rate=rate, start_timecode=start_timecode)
    return read_sidecar_tracks(directory / "a.mov", media, Span(Fraction(0), Fraction(1800)))


def format_scc(start, end):
    pairs = " ".join(pair.hex() for pair in encoders.encode_pop_on("Dawn"))  # The ninth pair displays it.
    return f"Scenarist_SCC V1.0\n\n{start}\t{pairs}\n\n{end}\t942c 942c\n"


@pytest.mark.parametrize(
    ("start", "end", "start_timecode", "rate", "expected_start"),
    [
        ("00:19:59;22", "00:20:02;00", None, RATE, 1200),
        ("00:19:59:22", "00:20:02:00", None, RATE, 1201.2),
        ("01:19:59;22", "01:20:02;00", None, RATE, 1200),
        ("00:19:59;22", "00:20:02;00", "10:00:00;00", RATE, 1200),
        ("01:19:59;22", "01:20:02;00", "00:59:50;00", RATE, 1210.01),
        ("01:19:59;22", "01:20:02;00", "01:00:00:00", Fraction(24000, 1001), 1200),
    ],
)
def test_scc_is_timed_from_the_start_timecode(tmp_path, start, end, start_timecode, rate, expected_start):
    [track] = read_tracks(tmp_path, "a.fr.scc", format_scc(start, end), start_timecode, rate)
    assert (track.language, track.source, track.problem) == ("fr", ".fr.scc", None)
    assert list_cues(track) == [(expected_start, expected_start + 2, "Dawn")]


def test_invalid_scc_line_is_reported_and_the_rest_is_read(tmp_path):
    [track] = read_tracks(tmp_path, "a.scc", format_scc("00:00:01:00", "00:00:03:00") + "00:00:09:00\t94zz\n")
    assert (len(track.cues), track.problem) == (1, "1 lines of its .scc file cannot be read")


def test_mcc_has_a_track_for_each_service(tmp_path):
    def format_line(timecode, cc_data):
        cdp = encoders.encode_cdp(cc_data + b"\xfa\0\0" * 2, b"eng")
        return f"{timecode}\tT{len(cdp):02X}S{cdp[2:].hex().upper().replace('FA0000FA0000', 'H')}"

    window = encoders.define_window(0, is_visible=True)
    lines = [
        "File Format=MacCaption_MCC V1.0\n\n// A comment\nUUID=1\nTime Code Rate=30DF\n",
        format_line("00:10:00:00", encoders.encode_708(1, window + b"Dawn") + encoders.encode_708(2, window + b"Alba")),
        format_line("00:10:02:00", encoders.encode_708(1, b"\x8f")),
    ]
    assert [(track.language, list_cues(track)) for track in read_tracks(tmp_path, "a.mcc", "\n".join(lines))] == [
        ("en", [(600, 602, "Dawn")]),
        (None, [(600, 616, "Alba")]),
    ]
