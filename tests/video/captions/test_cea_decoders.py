"""Test the CEA-608 and CEA-708 decoders on caption bytes, and the merging of their duplicates."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mp7gen.video.captions.caption_services import CaptionService, CcDataDecoder, merge_duplicate_services
from mp7gen.video.captions.cue_writer import Caption
from tests.video.captions.caption_bytes import (
    BACKSPACE,
    CR,
    EDM,
    EOC,
    RCL,
    RDC,
    ROLL_UP,
    ROW_14,
    ROW_15,
    TEXT_RESTART,
    add_parity,
    define_window,
    encode_708,
    encode_pairs,
    encode_pop_on,
    list_cues,
)

quick = settings(max_examples=40, derandomize=True, deadline=None)


def decode_tracks(cc_data_by_seconds):
    decoder = CcDataDecoder()
    for seconds, cc_data in cc_data_by_seconds.items():
        decoder.add_triplets(seconds, cc_data)
    return {service.name: service.build_track() for service in decoder.build_services("stream 0", 100)}


def join_pairs(pairs, marker=b"\xfc"):
    return b"".join(marker + pair for pair in pairs)


def decode_608(items_by_seconds):
    cc_data = {seconds: join_pairs(encode_pairs(*items)) for seconds, items in items_by_seconds.items()}
    return list_cues(decode_tracks(cc_data)["CC1"])


def decode_708(data_by_seconds, service=1):
    cc_data = {seconds: encode_708(service, data) for seconds, data in data_by_seconds.items()}
    return list_cues(decode_tracks(cc_data)[f"service {service}"])


def test_pop_on_caption_lasts_from_display_to_erasure_or_timeout():
    cues = decode_608(
        {0: [RCL, ROW_15, "dawn", ROW_14, "At"], 1: [EOC], 3: [EDM], 5: [RCL, ROW_15, "Go", EOC]},
    )
    assert cues == [(1, 3, "At\ndawn"), (5, 21, "Go")]


def test_roll_up_rows_occur_once():
    row = ROLL_UP, CR, ROW_15
    cues = decode_608({1: [*row, "the"], 2: [" ferry"], 3: [*row], 4: ["leavex", BACKSPACE, "s"], 6: [EDM]})
    assert cues == [(1, 4, "the ferry"), (4, 6, "leaves")]


def test_recording_that_starts_within_roll_up_keeps_its_first_row():
    assert decode_608({1: [ROW_15, "of it"], 2: [CR, "all"], 3: [EDM]}) == [(1, 2, "of it"), (2, 3, "all")]


def test_paint_on_caption_that_overwrites_another_is_complete():
    cues = decode_608({1: [RDC, ROW_15, "THE CAT"], 2: [ROW_15, "THE DOG"], 4: [EDM]})
    assert cues == [(1, 2, "THE CAT"), (2, 4, "THE DOG")]


def test_special_extended_and_attribute_codes():
    note, u_umlaut, sharp_s, italics = b"\x11\x37", b"\x12\x25", b"\x13\x34", b"\x11\x2e"
    items = RCL, ROW_15, note, " Gru", u_umlaut, "s", sharp_s, "e", italics, "ma~ana", italics, "!", EOC
    assert decode_608({1: items})[0][2] == "♪ Grüße mañana!"


def test_four_channels_are_separate_and_other_data_is_no_caption():
    extended_data = [add_parity(b"\x01\x03"), add_parity(b"TV"), add_parity(b"\x0f\x10")]
    first = encode_pop_on("one") + encode_pop_on("two", 1) + encode_pairs(TEXT_RESTART, "http", CR)
    second = encode_pop_on("four", 1) + encode_pairs(ROLL_UP, "thr") + extended_data + encode_pairs(ROLL_UP, "ee")
    tracks = decode_tracks({1: join_pairs(first) + join_pairs(second, b"\xfd")})
    assert {name: [cue.text for cue in track.cues] for name, track in tracks.items()} == {
        "CC1": ["one"],
        "CC2": ["two"],
        "CC3": ["three"],
        "CC4": ["four"],
    }


@pytest.mark.parametrize(("index", "expected_text"), [(6, "\ufffdawn"), (8, "dawn"), (9, "dawn")])
def test_parity_error_costs_at_most_one_character(index, expected_text):
    pairs = encode_pop_on("dawn")
    pairs[index] = bytes([pairs[index][0] ^ 0x80, pairs[index][1]])
    track = decode_tracks({1: join_pairs(pairs)})["CC1"]
    assert [cue.text for cue in track.cues] == [expected_text]
    assert track.get_setting("errors") == ("1" if index == 6 else None)


@pytest.mark.parametrize("service", [1, 6, 7, 63])
def test_708_windows_shown_together_are_one_cue(service):
    windows = define_window(0) + b"below" + define_window(1, anchor=5) + b"top\x92\x01\x00row"
    cues = decode_708({0: windows, 1: b"\x89\x03", 2: b"\x8b\x03", 3: b"\x8c\xff\x89\x03"}, service)
    assert cues == [(1, 2, "top\nrow\nbelow")]


def test_708_roll_up_delay_and_characters():
    window = define_window(0, is_visible=True)
    pen_style, unknown_code = b"\x90AB", b"\x10\x18ABC"
    text = b"\x7f caf\xe9" + pen_style + b"\x10\x25" + unknown_code + b" \x18\x04\x2f"
    cues = decode_708({1: window + text, 2: window + b"\r\x8d\x0anexx\x08t", 5: b"\x88\x01"})
    assert cues == [(1, 3, "♪ café… \u042f"), (3, 5, "next")]


def test_708_text_before_the_first_window_definition_is_kept():
    assert decode_708({0: b"early", 1: b"\x8a\xff\x8b\x04", 2: b"\x8a\xff"}) == [(1, 2, "early")]


def test_708_korean_service():
    decoder = CcDataDecoder()
    decoder.set_language_codes({1: "kor"})
    decoder.add_triplets(1, encode_708(1, define_window(0, is_visible=True) + b"\x18" + "한".encode("euc_kr")))
    [service] = decoder.build_services("stream 0", 2)
    assert (service.language, service.captions) == ("ko", [Caption(1, 2, "한")])


def test_duplicate_services_merge_and_translations_do_not():
    services = [
        CaptionService("", "CC1", [Caption(1, 3, "THE FERRY LEAVES AT DN"), Caption(20, 22, "BUY SOAP")]),
        CaptionService("", "CC3", [Caption(1, 3, "EL FERRY SALE AL AMANECER")]),
        CaptionService("", "service 1", [Caption(1.2, 3, "The ferry leaves at dawn"), Caption(4, 6, "Bring a lamp")]),
    ]
    english, spanish = (service.build_track() for service in merge_duplicate_services(services))
    assert [cue.text for cue in english.cues] == ["The ferry leaves at dawn", "Bring a lamp", "BUY SOAP"]
    assert (english.get_setting("service"), spanish.get_setting("service")) == ("service 1, CC1", "CC3")


@quick
@given(
    st.lists(
        st.lists(st.text("aAbz.", min_size=1, max_size=9), min_size=1, max_size=3).map(" ".join), min_size=1, max_size=5
    )
)
def test_roll_up_round_trips_in_both_standards(rows):
    expected_cues = [(index, index + 1, row) for index, row in enumerate(rows)]
    items = {index: [ROLL_UP, CR, ROW_15, row] for index, row in enumerate(rows)}
    assert decode_608(items | {len(rows): [EDM]}) == expected_cues
    blocks = {index: define_window(0, is_visible=True) + b"\r" + row.encode() for index, row in enumerate(rows)}
    assert decode_708(blocks | {len(rows): b"\x8f"}) == expected_cues


@quick
@given(st.lists(st.binary(min_size=30, max_size=90), min_size=3, max_size=8))
def test_arbitrary_bytes_give_valid_cues(blocks):
    prefix = join_pairs(encode_pairs(ROLL_UP)) + encode_708(1, define_window(0, is_visible=True))
    cc_data = {}
    for index, block in enumerate(blocks):
        pairs = [add_parity(byte & 0x7F for byte in block[start : start + 2]) for start in range(0, len(block) - 1, 2)]
        cc_data[index] = prefix + join_pairs(pairs) + encode_708(1, block) + block
    for track in decode_tracks(cc_data).values():
        for cue in track.cues:
            assert 0 <= cue.span.start < cue.span.end_exclusive
            assert min(cue.text.replace("\n", "")) >= " "
