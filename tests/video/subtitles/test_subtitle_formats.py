"""Test the parser of each text subtitle format against known cues, without decoding a video."""

import html
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mp7gen.model import Cue, Media, Span
from mp7gen.model.subtitle_timing import list_timing_notices
from mp7gen.timecode import Timecode
from mp7gen.video.subtitles.markup import parse_ass_event, parse_tagged_payload
from mp7gen.video.subtitles.rolling_captions import remove_rolling_repeats
from mp7gen.video.subtitles.sidecar_tracks import read_sidecar_tracks
from mp7gen.video.subtitles.ttml_stream import TtmlCollector
from tests.mpeg7.examples import make_description_with_cuts

QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)
NTSC_RATE = Fraction(30000, 1001)


@pytest.fixture(scope="module")
def read_tracks(tmp_path_factory):
    directory = tmp_path_factory.mktemp("subtitles")

    def read_tracks(data, start_timecode=None, rate=Fraction(25), duration=600):
        (directory / "a.srt").write_bytes(data.encode() if isinstance(data, str) else data)
        media = Media(uri="a.mp4", frame_rate=rate, start_timecode=start_timecode)
        return read_sidecar_tracks(directory / "a.mp4", media, Span(Fraction(0), Fraction(duration)))

    return read_tracks


def list_cues(cues):
    return [(float(cue.span.start), float(cue.span.end_exclusive), cue.text) for cue in cues]


def build_stl_block(number, start, end, text, extension=0xFF, comment=0):
    return bytes([0, number, 0, extension, 0, *start, *end, 20, 2, comment]) + text.ljust(112, b"\x8f")


def build_stl(*blocks, rate=b"25", table=b"00", programme_start=b"00000000"):
    header = (b"850STL" + rate + b".011" + table + b"0F").ljust(256) + programme_start
    return header.ljust(1024) + b"".join(blocks)


def build_ttml(body, attributes="", head=""):
    return (
        '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="http://www.w3.org/ns/ttml#parameter" xmlns:s="urn:s" '
        f'xmlns:m="urn:m" xml:lang="eng" {attributes}><head>{head}</head><body>{body}</body></tt>'
    )


@pytest.mark.parametrize(
    "text", ["<inaudible> he said", "a < b > c", "<i mean it>", "{laughs} yes", r"C:\new\home\New", "R&D &notes; <3"]
)
def test_text_that_resembles_markup_is_kept(text):
    assert parse_tagged_payload(text) == [(text, None)]


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (r'{\an8}<FONT color="#ff0">a</font><br/><c.loud>b</c>\Nc\hd', [("a\nb\nc d", None)]),
        ("it&#39;s caf&eacute; &lt;i&gt; &amp;lt;", [("it's café <i> &lt;", None)]),
        ("<ruby>漢<rp>(</rp><rt>kan</rt>字<rt>ji</ruby><00:01.000> <lang en>x</lang>", [("漢字 x", None)]),
        ("- <v.loud Ann Lee>Go</v>\n- <v Bo>No", [("Go", "Ann Lee"), ("No", "Bo")]),
    ],
)
def test_markup_is_removed(payload, expected):
    assert parse_tagged_payload(payload) == expected


@QUICK
@given(st.text("ab<>&;#/i3 ", min_size=1).map(lambda text: " ".join(text.split())).filter(bool))
def test_escaped_text_round_trips(text):
    assert parse_tagged_payload(f"<i>{html.escape(text)}</i>") == [(text, None)]


def test_ass_has_no_drawings_comments_or_repeated_layers(read_tracks):
    line = r"0:00:01.00,0:00:02.50,Default,Ann,0,0,0,,{\pos(1,2)\p1}m 0 0 l 9 9{\p0}Yes, {note}<sic>\Nno"
    steps = [rf"Dialogue: 0,0:00:05.{n:02},0:00:05.{n + 4:02},Sign,,0,0,0,,{{\pos({n},0)}}Exit" for n in (0, 4, 8)]
    lines = ["[Script Info]", "[Events]", f"Dialogue: 0,{line}", f"Dialogue: 1,{line}", f"Comment: 0,{line}x", *steps]
    [track] = read_tracks("\n".join(lines))
    assert list_cues(track.cues) == [(1, 2.5, "Yes, <sic>\nno"), (5, 5.12, "Exit")]
    assert (track.cues[0].speaker, track.problem) == ("Ann", None)
    assert parse_ass_event(r"0,0,Default,,0,0,0,,\{laughs\}") == [("{laughs}", None)]


def test_webvtt_continues_after_a_bad_cue_and_reports_it(read_tracks):
    blocks = ["WEBVTT\nLanguage: ger", "STYLE\n::cue {}", "00:01 --> x\nlost", "scene1\n00:02,000 --> 00:03.000\nkept"]
    [track] = read_tracks("\n\n".join(blocks))
    assert (list_cues(track.cues), track.language) == ([(2, 3, "kept")], "de")
    assert track.problem == "1 subtitles of its .srt file have times that cannot be read"


@QUICK
@given(st.lists(st.sampled_from(["go", "go on", "no"]), min_size=3, max_size=8), st.booleans())
def test_rolling_captions_give_each_line_once(lines, has_hold_cues):
    cues, hold_duration = [], Fraction(has_hold_cues, 100)
    for index, (previous_line, line) in enumerate(pairwise(["", *lines])):
        end = Fraction(index + 1)
        cues.append(Cue("", Span(Fraction(index), end - hold_duration), f"{previous_line}\n{line}".strip()))
        cues += [Cue("", Span(end - hold_duration, end), line)] * has_hold_cues
    expected_cues = [(index, index + 1, line) for index, line in enumerate(lines)]
    assert list_cues(remove_rolling_repeats(cues)) == expected_cues


@pytest.mark.parametrize(
    ("texts", "expected_texts"),
    [
        (["No", "No", "No", "No"], None),
        (["a\nb", "b\nc", "d", "e"], None),
        (["the", "the ferry", "the ferry\nleaves", "leaves now"], ["the ferry", "leaves now"]),
    ],
)
def test_repeats_are_removed_only_from_rolling_captions(texts, expected_texts):
    cues = [Cue("", Span(Fraction(index), Fraction(index + 1)), text) for index, text in enumerate(texts)]
    assert [cue.text for cue in remove_rolling_repeats(cues)] == (expected_texts or texts)


def test_stl_joins_extension_blocks_and_omits_comments(read_tracks):
    times = (10, 0, 1, 5), (10, 0, 2, 0)
    [track] = read_tracks(
        build_stl(
            build_stl_block(0, (0, 0, 0, 0), (0, 0, 0, 8), b"Subtitle zero"),
            build_stl_block(1, *times, b"\x0d\x0b\x0bUn\x03\x80caf\xc2", extension=0),
            build_stl_block(1, *times, b"user data", extension=0xFE),
            build_stl_block(1, *times, b"e\x81\x0a\x0a\x8a\x8a\xfauf  \xa35"),
            build_stl_block(2, *times, b"comment", comment=1),
        )
    )
    assert (list_cues(track.cues), track.language, track.problem) == ([(1.2, 2, "Un café\nœuf £5")], "fr", None)


@pytest.mark.parametrize(
    ("cue_timecode", "programme_start", "video_timecode", "expected_start"),
    [
        ((10, 0, 5, 0), b"10000000", "09:59:30:10", 34.6),
        ((10, 0, 5, 0), b"09595000", None, 15),
        ((10, 0, 5, 0), b"10000000", "00:00:00:00", 5),
        ((10, 0, 5, 0), b"        ", "01:00:00:00", 5),
        ((0, 0, 5, 0), b"00000000", "10:00:00:00", 5),
        ((0, 0, 5, 0), b"00000000", "23:59:30:00", 35),
    ],
)
def test_stl_is_aligned_with_the_video(read_tracks, cue_timecode, programme_start, video_timecode, expected_start):
    block = build_stl_block(1, cue_timecode, (*cue_timecode[:3], 20), "Да".encode("iso8859_5"))
    [track] = read_tracks(build_stl(block, table=b"01", programme_start=programme_start), video_timecode)
    assert [(start, text) for start, _, text in list_cues(track.cues)] == [(expected_start, "Да")]


@QUICK
@given(st.integers(0, 100_000), st.sampled_from(["01:00:00;00", "00:58:30:00"]))
def test_timecodes_give_the_time_of_their_frame(read_tracks, frame_index, start_timecode):
    label = Timecode.from_string(start_timecode, NTSC_RATE).at(frame_index / NTSC_RATE).replace(";", ":")
    fields = [*map(int, label.split(":"))]
    drop_mode = "dropNTSC" if ";" in start_timecode else "nonDrop"
    attributes = f'p:timeBase="smpte" p:frameRate="30" p:frameRateMultiplier="1000 1001" p:dropMode="{drop_mode}"'
    stl = build_stl(build_stl_block(1, fields, fields, b"x"), rate=b"30")
    for data in (stl, build_ttml(f'<p begin="{label}" dur="1f">x</p>', attributes)):
        [track] = read_tracks(data, start_timecode, NTSC_RATE, 3600)
        assert track.cues[0].span.start == frame_index / NTSC_RATE


@pytest.mark.parametrize(
    "expression", ["90.5s", "00:01:30.500", "00:01:30:12.1", "2262.5f", "90500ms", "905t", "0.025138888888888889h"]
)
def test_ttml_time_expressions(read_tracks, expression):
    attributes = 'p:frameRate="25" p:subFrameRate="2" p:tickRate="10"'
    [track] = read_tracks(build_ttml(f'<p begin="{expression}" end="2m">x</p>', attributes))
    assert list_cues(track.cues) == [(pytest.approx(90.5), 120, "x")]


def test_ttml_nested_timing_ruby_speakers_and_languages(read_tracks):
    head = '<m:agent xml:id="a"><m:name>Ann</m:name></m:agent><style xml:id="r" s:ruby="text"/>'
    body = """<div begin="10s" end="15s" timeContainer="seq">
        <p dur="2s" m:agent="a">one
            <span>tw</span>o<br/>&lt;sic&gt;<span style="r">ruby</span><metadata>note</metadata></p>
        <p begin="1s"><span dur="1s">three</span> <span begin="1s" dur="9s">four</span></p></div>
        <div xml:lang="fr"><p begin="1s" end="2s">un</p><p xml:lang="de" begin="3s" end="4s">ja</p></div>"""
    english, french = read_tracks(build_ttml(body, head=head))
    assert list_cues(english.cues) == [(10, 12, "one two\n<sic>"), (13, 14, "three"), (14, 15, "four")]
    assert (english.language, english.cues[0].speaker, french.language) == ("en", "Ann", "fr")
    assert [(cue.text, cue.language) for cue in french.cues] == [("un", None), ("ja", "de")]


def test_ttml_stream_joins_a_cue_across_packets():
    collector = TtmlCollector(Fraction(0))
    for pts, times in ((0, 'begin="1s" end="2s"'), (2, 'begin="2s" end="3s"'), (4, 'begin="1s" end="2s"')):
        data = build_ttml(f"<p {times}>x</p>").encode()
        packet_type = type("Packet", (SimpleNamespace,), {"__bytes__": lambda _, data=data: data})
        collector.add_packet(packet_type(pts=pts, duration=2, time_base=Fraction(1), size=len(data)))
    assert list_cues(collector.build_cues()) == [(1, 3, "x"), (5, 6, "x")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"850STL25.01", "header is incomplete"),
        (build_stl(b"cut off"), "is truncated"),
        (build_stl(build_stl_block(1, (0, 61, 0, 0), (0, 62, 0, 0), b"x")), "times that cannot be read"),
        (build_stl(build_stl_block(1, (9, 30, 0, 0), (9, 31, 0, 0), b"x")), "none of its timecodes"),
        (build_ttml("<p>"), "line 1 is not well-formed"),
        (build_ttml('<p begin="soon">x</p>'), "times that cannot be read"),
        (build_ttml("", 'p:frameRate="0"'), "not a positive number"),
        (build_ttml('<div s:backgroundImage="1.png"/>'), "are images"),
        ('<!DOCTYPE tt [<!ENTITY e "x">]>' + build_ttml("<p>&e;</p>"), "XML entities"),
    ],
    ids=lambda value: value if len(value) < 40 and isinstance(value, str) else "",
)
def test_unreadable_file_is_reported(read_tracks, data, cause):
    [track] = read_tracks(data)
    assert cause in track.problem


@pytest.mark.parametrize(
    ("times", "start_timecode", "duration", "expected_starts", "expected_notices"),
    [
        (["01:00:05", "02:20:00"], None, 5400, [5, 4800], ["count from 01:00:00"]),
        (["00:59:55", "02:20:00"], "00:59:50:00", 5400, [5, 4810], ["count from 00:59:50"]),
        (["01:00:05", "01:20:00"], "01:00:00:00", 5400, [3605, 4800], []),
        (["10:00:05", "10:05:10"], "10:05:00:00", 100, [10], ["count from 10:05:00"]),
        (["00:00:05", "01:00:10"], None, 100, [5, 3610], ["after the end (1 of 2)"]),
    ],
)
def test_clock_times_in_timecode(read_tracks, times, start_timecode, duration, expected_starts, expected_notices):
    text = "".join(f"1\n{time},000 --> {time},900\nAt {time}\n\n" for time in times)
    [track] = read_tracks(text, start_timecode, duration=duration)
    assert [cue.span.start for cue in track.cues] == expected_starts
    notices = list_timing_notices(make_description_with_tracks(duration, track))
    assert all(notice.endswith(expected) for notice, expected in zip(notices, expected_notices, strict=True))


def make_description_with_tracks(duration, *tracks):
    return replace(make_description_with_cuts([0, 25 * duration], Fraction(25)), tracks=tracks)


def test_ttml_character_references_that_were_escaped_twice(read_tracks):
    [track] = read_tracks(build_ttml('<p begin="1s" end="2s">caf&amp;eacute; R&amp;D &lt;i&gt;</p>'))
    assert track.cues[0].text == "café R&D <i>"
