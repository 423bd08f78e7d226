"""Test the teletext decoder on packets."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mp7gen.video.captions import ancillary_data, teletext_characters, transport_stream
from mp7gen.video.captions.teletext import TeletextDecoder, iter_dvb_packets
from mp7gen.video.captions.video_user_data import CaptionExtractor
from tests.video.captions.caption_bytes import (
    encode_header,
    encode_page,
    encode_program_tables,
    encode_teletext_packet,
    encode_triplet,
    encode_triplet_packet,
    list_cues,
)

quick = settings(max_examples=40, derandomize=True, deadline=None)


def decode_tracks(packets_by_seconds, declared_pages=None):
    decoder = TeletextDecoder(declared_pages or {})
    for seconds, packets in packets_by_seconds.items():
        for packet in packets:
            decoder.add_packet(seconds, packet)
    return {service.name: service.build_track() for service in decoder.build_services("stream 1", 10)}


def decode_text(packets, language=None):
    return decode_tracks({1: packets}, {0x888: language})["page 888"].cues[0].text


def test_subtitle_pages_are_separate_and_other_pages_are_ignored():
    english, german = encode_page(0x888, b"At", b"dawn"), encode_page(0x150, b"Fr}h", option=1)
    interleaved = [english[0], german[0], english[1], german[1], english[2]]
    news = encode_page(0x100, b"News", is_subtitle=False)
    tracks = decode_tracks({1: interleaved + news, 2: english, 3: encode_page(0x888)}, {0x888: "en"})
    assert {name: (track.language, list_cues(track)) for name, track in tracks.items()} == {
        "page 888": ("en", [(1, 3, "At\ndawn")]),
        "page 150": (None, [(1, 10, "Früh")]),
    }


@pytest.mark.parametrize(
    ("option", "language", "data", "expected_text"),
    [
        (0, "en", b"#5", "£5"),
        (2, "sv", b"]ngstr|m", "Ångström"),
        (4, "fr", b"d#j@ gar~on", "déjà garçon"),
        (5, "es", b"`Ma|ana?", "¿Mañana?"),
        (6, "cs", b"_e@", "řeč"),
        (0, "pl", b"]_d~", "Łódź"),
        (6, "tr", b"@\\\x7d", "İÖç"),
        (5, "hr", b"ku{a", "kuća"),
        (4, "ru", b"Priwet, m&", "Привет, мы"),
        (7, "el", b"Jak]", "Καλέ"),
        (5, "he", b"12 \x6d\x65\x6c\x79", "שלום 12"),
    ],
)
def test_national_character_sets(option, language, data, expected_text):
    assert decode_text(encode_page(0x888, data, option=option), language) == expected_text


@pytest.mark.parametrize("row", [28, 29])
def test_designated_character_set_outranks_the_language(row):
    assert decode_text([*encode_page(0x888, b"Da", option=4), encode_triplet_packet(8, row, 36 << 7)], "fr") == "Да"


def test_arabic_is_reported_and_not_stored_as_latin():
    track = decode_tracks({1: encode_page(0x888, b"abc", option=7)}, {0x888: "ar"})["page 888"]
    assert (track.cues, "Arabic" in track.problem) == ((), True)


def test_enhancement_packet_adds_diacritics():
    row_20, acute_e, oe = 60 | 4 << 6, 2 | 0x12 << 6 | ord("E") << 11, 8 | 0x0F << 6 | 0x7A << 11
    header, row = encode_page(0x888, b"Ete, sour")
    assert decode_text([header, encode_triplet_packet(8, 26, row_20, acute_e, oe), row]) == "Éte, sœur"


def test_unboxed_text_and_mosaics_are_no_words():
    assert decode_text(encode_page(0x888, b"\x03Yes\x17jjj\x07no\n\nIDENT")) == "Yes no"


def test_live_subtitles_give_each_word_once():
    pages = [[b"the"], [b"the ferry"], [b"the ferry", b"leaves"], [b"leaves at", b"dawn"], []]
    tracks = decode_tracks({seconds: encode_page(0x888, *lines) for seconds, lines in enumerate(pages)})
    assert list_cues(tracks["page 888"]) == [(0, 2, "the ferry"), (2, 3, "leaves at"), (3, 4, "dawn")]


def test_errors_are_corrected_repaired_by_a_repeat_or_counted():
    header, row = encode_page(0x888, b"dawn")
    corrupt_page = [header, bytes([row[0] ^ 4, *row[1:5], row[5] ^ 2, *row[6:]])]
    track = decode_tracks({1: corrupt_page})["page 888"]
    assert (track.cues[0].text, track.get_setting("errors")) == ("d\ufffdwn", "1")
    track = decode_tracks({1: corrupt_page, 2: [header, row]})["page 888"]
    assert (list_cues(track), track.get_setting("errors")) == ([(1, 10, "dawn")], None)


@quick
@given(st.integers(0, 2**18 - 1), st.lists(st.integers(0, 23), max_size=2, unique=True))
def test_triplet_corrects_one_error_and_detects_two(value, wrong_bits):
    word = int.from_bytes(encode_triplet(value)) ^ sum(1 << bit for bit in wrong_bits)
    assert teletext_characters.decode_triplet(word.to_bytes(3)) == (value if len(wrong_bits) < 2 else None)


def test_every_code_has_a_character():
    for designation in (0, 32, 55, 85):
        assert len(teletext_characters.build_primary_set(designation)) == 128
        assert teletext_characters.decode_enhancement(designation, 0x0F, 0x55) == "♪"
        assert teletext_characters.decode_enhancement(designation, 0x0F, 0x7F) in "■z"


@quick
@given(st.binary(min_size=40, max_size=40), st.lists(st.integers(0, 2**18 - 1), max_size=13), st.integers(0, 7))
def test_arbitrary_pages_give_printable_text(data, values, option):
    packets = [encode_header(0x888, option=option), encode_teletext_packet(8, 20, b"\x0b" + data[1:]), data + data[:2]]
    packets += [encode_triplet_packet(8, 26, 60 | 4 << 6, *values[1:]), encode_triplet_packet(8, 28, *values)]
    for track in decode_tracks({1: packets}).values():
        assert all(cue.text.replace("\n", "").isprintable() for cue in track.cues)


@quick
@given(st.binary(max_size=200))
def test_wrapper_parsers_return_whole_units_for_arbitrary_bytes(data):
    assert {len(packet) for packet in iter_dvb_packets(b"\x10\x03\x2c" + data)} <= {42}
    assert {len(packet) for packet in ancillary_data.iter_op47_packets(b"\x43\x02\0\x51\x15" + data)} <= {42}
    assert sum(map(len, ancillary_data.iter_st436_packets(data))) <= len(data)
    assert len(ancillary_data.parse_cdp(b"\x96\x69\0\0\0\0\0\x72" + data)[0]) % 3 == 0
    descriptors = transport_stream.find_descriptors(encode_program_tables((6, 1, b"\x56" + data[:99])) + data, 1)
    assert all(0x100 <= page <= 0x8FF for page in transport_stream.list_subtitle_pages(descriptors))
    for codec, extradata, prefix in (
        ("mpeg2video", None, b"\0\0\1\xb2\x03\x81"),
        ("mpeg2video", None, b"\0\0\1\xb2CC\x01\xf8"),
        ("h264", b"\1\0\0\0\xff", b"\0\0\0\x40\x06\x04\x30\xb5\0\x31GA94\x03"),
        ("hevc", None, b"\0\0\1\x4e\x01"),
    ):
        captions = CaptionExtractor(codec, extradata).extract_captions(memoryview(prefix + data))
        assert len(captions.cc_data) % 3 == len(captions.gop_cc_data) % 3 == 0
