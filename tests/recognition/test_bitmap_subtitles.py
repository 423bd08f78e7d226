"""Tests of reading Blu-ray, DVD and DVB subtitles with the `writing` pass."""

import struct
import subprocess
from fractions import Fraction

import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.model import Span
from mp7gen.model.unread_streams import list_unread_notices, list_unread_streams
from mp7gen.recognition.ocr.ocr_model import load_ocr_model
from mp7gen.recognition.ocr.script_reader import ScriptReader
from mp7gen.recognition.ocr.subtitle_ocr import SubtitleStreamOcr
from mp7gen.video.streams.bitmap_subtitles import SubtitleDisplay, SubtitleRegion

pytestmark = [pytest.mark.models, pytest.mark.tools]

WIDTH, HEIGHT = 256, 72


def render_lines(*lines):
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for row, line in enumerate(lines):
        image = cv2.putText(image, line, (6, 26 + 34 * row), (255, 255, 255), cv2.FontFace("sans"), 24)[1]
    return image


def encode_pgs(lines, start_ms, end_ms):
    """Return a Blu-ray subtitle. Its letters have the lower palette index, so that only the palette shows them."""

    def encode_segment(time_ms, segment_type, body):
        return b"PG" + struct.pack(">IIBH", time_ms * 90, 0, segment_type, len(body)) + body

    indices = np.where(render_lines(*lines)[..., 0] > 127, 1, 2).astype(np.uint8)
    pixels = struct.pack(">HH", WIDTH, HEIGHT) + b"".join(row.tobytes() + b"\0\0" for row in indices)
    header = struct.pack(">HHB", WIDTH, HEIGHT, 0x10)
    segments = [
        (start_ms, 0x16, header + struct.pack(">HBBBBHBBHH", 0, 0x80, 0, 0, 1, 0, 0, 0, 0, 0)),
        (start_ms, 0x14, bytes([0, 0, 1, 235, 128, 128, 255, 2, 235, 128, 128, 0])),
        (start_ms, 0x15, b"\0\0\0\xc0" + len(pixels).to_bytes(3) + pixels),
        (start_ms, 0x80, b""),
        (end_ms, 0x16, header + struct.pack(">HBBBB", 1, 0, 0, 0, 0)),
        (end_ms, 0x80, b""),
    ]
    return b"".join(encode_segment(*segment) for segment in segments)


def write_subtitled_video(directory, codec, language, *lines):
    (directory / "input.sup").write_bytes(encode_pgs(lines, 240, 1520))
    command = (
        f"ffmpeg -v error -copyts -f lavfi -i color=gray:{WIDTH}x{HEIGHT}:r=5:d=2 -fix_sub_duration -i input.sup "
        f"-map 0 -map 1 -c:v mpeg4 -c:s {codec} -metadata:s:s language={language} film.mkv"
    )
    subprocess.run(command.split(), cwd=directory, check=True, stdin=subprocess.DEVNULL)
    (directory / "input.sup").unlink()
    return directory / "film.mkv"


def get_subtitle_track(description):
    [track] = [track for track in description.tracks if track.kind == "subtitles"]
    return track


@pytest.mark.parametrize(
    ("codec", "language", "expected_language", "lines"),
    [
        ("copy", "ger", "de", ("Über den Fluss", "Ja, gleich.")),
        ("dvdsub", "eng", "en", ("The ferry leaves",)),
        ("dvbsub", "rus", "ru", ("Новости дня",)),
    ],
)
def test_stream_is_read_with_its_times_and_language(tmp_path, codec, language, expected_language, lines):
    video_path = write_subtitled_video(tmp_path, codec, language, *lines)
    description = mp7gen.describe(video_path, recognise="writing", threads=1)
    track = get_subtitle_track(description)
    [cue] = track.cues
    assert (track.language, track.model, cue.text) == (expected_language, "rapidocr", "\n".join(lines))
    assert cue.span == Span(Fraction(240, 1000), Fraction(1520, 1000))
    assert list_unread_notices(description.settings, description.tracks) == []


def test_stored_video_gains_subtitles_and_keeps_corrections(tmp_path):
    video_path, store = write_subtitled_video(tmp_path, "copy", "eng", "The ferry leaves"), tmp_path / "store"
    description = mp7gen.describe(video_path, threads=1)
    assert list_unread_notices(description.settings, description.tracks) == [
        "subtitle stream 1 (hdmv_pgs_subtitle) was not read; --recognise writing reads it"
    ]
    store.mkdir()
    mp7gen.write(description, xml_path := store / "film.mkv.xml")
    [finding] = mp7gen.status(store).findings
    assert "--recognise writing" in finding.action

    mp7gen.ingest([], store, recognise="writing", jobs=1)
    assert not mp7gen.status(store).findings
    xml_path.write_bytes(xml_path.read_bytes().replace(b"The ferry leaves", b"The Ferry leaves"))
    mp7gen.write(mp7gen.describe(video_path, recognise="writing", threads=1), xml_path)
    assert [cue.text for cue in get_subtitle_track(mp7gen.read(xml_path)).cues] == ["The Ferry leaves"]


def test_unread_stream_is_read_again_once_tesseract_is_installed(tmp_path, monkeypatch):
    video_path, store = write_subtitled_video(tmp_path, "copy", "rus", "Новости дня"), tmp_path / "store"
    store.mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        mp7gen.write(mp7gen.describe(video_path, recognise="writing", threads=1), xml_path := store / "film.mkv.xml")
    assert not get_subtitle_track(mp7gen.read(xml_path)).cues

    mp7gen.ingest([], store, recognise="writing", jobs=1)
    assert [cue.text for cue in get_subtitle_track(mp7gen.read(xml_path)).cues] == ["Новости дня"]
    assert not mp7gen.status(store).findings


def test_dvd_stream_that_starts_late_is_named_and_read(tmp_path):
    (tmp_path / "input.sup").write_bytes(encode_pgs(["The ferry leaves"], 8000, 9000))
    command = (
        f"ffmpeg -v error -copyts -f lavfi -i color=gray:{WIDTH}x{HEIGHT}:r=25:d=16 -fix_sub_duration -i input.sup "
        "-map 0 -map 1 -c:v mpeg2video -b:v 6M -minrate 6M -maxrate 6M -bufsize 1835k -c:s dvdsub -f dvd film.vob"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    description = mp7gen.describe(tmp_path / "film.vob", recognise="writing", threads=1)
    assert list_unread_streams(description.settings, []) == ["subtitle stream 0x20 (dvd_subtitle) was not read"]
    assert list_unread_streams(description.settings, description.tracks) == []
    [cue] = get_subtitle_track(description).cues
    assert (cue.text, cue.span.start) == ("The ferry leaves", 8)


def test_live_subtitles_give_each_word_once():
    ocr = SubtitleStreamOcr(ScriptReader(load_ocr_model("rapidocr", 1)))
    screens = [["The ferry"], ["The ferry leaves"], ["The ferry leaves", "at"], ["at dawn", "today"], [], ["today"]]
    for start, lines in enumerate(screens):
        ocr.process_display(SubtitleDisplay(Fraction(start), None, [SubtitleRegion(0, 0, render_lines(*lines))]))
    cues = ocr.build_cues("subtitles", Span(Fraction(0), Fraction(9)))
    assert [(cue.span.start, cue.span.end_exclusive, cue.text) for cue in cues] == [
        (0, 2, "The ferry leaves"),
        (2, 3, "at dawn"),
        (3, 4, "today"),
        (5, 9, "today"),
    ]


def test_wider_subtitle_with_the_same_left_edge_is_no_continuation():
    ocr = SubtitleStreamOcr(ScriptReader(load_ocr_model("rapidocr", 1)))
    texts = ["Now take the bit", "Now take the bow"]
    for start, text in enumerate(texts):
        ocr.process_display(SubtitleDisplay(Fraction(start), None, [SubtitleRegion(0, 0, render_lines(text))]))
    assert [cue.text for cue in ocr.build_cues("subtitles", Span(Fraction(0), Fraction(2)))] == texts
