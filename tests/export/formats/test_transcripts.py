"""Test the `captions` and `txt` exports, and that an export beside its video is not read back as subtitles."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

import mp7gen
from mp7gen.editing.merge.track_merge import update_tracks
from mp7gen.export.captions.break_points import count_columns
from mp7gen.export.captions.layout import build_captions
from mp7gen.filesystem.sidecars import read_sidecars
from tests.cue_examples import build_cue, build_description, build_timed_cue, build_track


def lay_out(*cues, track_id="speech"):
    return build_captions(build_track(track_id, *cues), 10_000)


def export_cues(to, *cues):
    return mp7gen.export_as(build_description(build_track("speech", *cues)), to).decode()


def test_long_line_breaks_at_clauses_and_word_times():
    text = "When the fleet came in at dawn, the harbour was empty. Dr. Lee had gone home because nobody needed her."
    assert [(caption.start, caption.lines) for caption in lay_out(build_timed_cue(1, text, 400))] == [
        (1, ("When the fleet came in at dawn,", "the harbour was empty.")),
        (5.4, ("Dr. Lee had gone home", "because nobody needed her.")),
    ]


def test_pause_ends_a_caption_and_a_brief_caption_is_extended():
    captions = lay_out(build_timed_cue(1, "Well yes", 200, 3000))
    assert [(caption.start, caption.end, caption.lines) for caption in captions] == [
        (1, 2, ("Well",)),
        (4.2, 5.2, ("yes",)),
    ]


def test_fast_speech_is_extended_to_reading_speed():
    (caption,) = lay_out(build_cue(1, 2, "a" * 16 + " " + "b" * 17))
    assert (caption.start, caption.end) == (1, 3)


def test_subtitles_keep_their_times_and_dialogue_lines():
    cues = build_cue(1, 1.5, "One\ntwo"), build_cue(2, 6, "- Is it\nthe last boat?\n- Yes.")
    assert [(c.start, c.end, c.lines) for c in lay_out(*cues, track_id="subtitles")] == [
        (1, 1.5, ("One", "two")),
        (2, 6, ("- Is it the last boat?", "- Yes.")),
    ]


def test_japanese_breaks_after_punctuation():
    (caption,) = lay_out(build_cue(0, 5, "今日は朝から雨でしたが、午後には晴れるでしょう。"))
    assert caption.lines == ("今日は朝から雨でしたが、", "午後には晴れるでしょう。")


def test_random_text_is_complete_ordered_and_within_the_limits():
    generator = random.Random(2)
    words = ["a", "word", "clause,", "end.", "?", "-", "\n", "語学。", "「の", "เกี่ยว", "שלום", "x" * 60, "\x1b", "\xa0"]
    for _ in range(60):
        texts = [
            generator.choice(["", " "]).join(generator.choices(words, k=generator.randrange(30))) for _ in range(3)
        ]
        captions = lay_out(*(build_cue(10 * index, 10 * index + 9.5, text) for index, text in enumerate(texts)))
        lines = [line for caption in captions for line in caption.lines]
        assert "".join("".join(lines).split()) == "".join("".join(texts).replace("\x1b", "").split())
        assert all(len(caption.lines) <= 2 and caption.start < caption.end for caption in captions)
        assert all(0 < count_columns(line) <= 42 for line in lines)
        assert all(first.end <= second.start for first, second in pairwise(captions))


def test_webvtt_escapes_text_and_marks_right_to_left_lines():
    cues = build_cue(1, 3, "a --> <b> & c", speaker="<Host>"), build_cue(10, 12, "NASA שיגרה טלסקופ.")
    assert export_cues("captions", *cues).startswith(
        "WEBVTT\n\n00001\n00:00:01.000 --> 00:00:03.000\n<v &lt;Host&gt;>a --&gt; &lt;b&gt; &amp; c\n\n"
        "00002\n00:00:10.000 --> 00:00:12.000\n&rlm;NASA שיגרה טלסקופ.\n\nNOTE"
    )


def test_plain_text_has_paragraphs_and_speakers():
    cues = [
        build_cue(0, 1, "Good\nevening", speaker="Host"),
        build_cue(4, 5, "to you.", speaker="Host"),
        build_cue(8, 9, "Welcome.", speaker="Host"),
        build_cue(9, 10, "今日は"),
        build_cue(10, 11, "雨です。"),
    ]
    assert export_cues("txt", *cues) == "Host: Good evening to you.\n\nHost: Welcome.\n\n今日は雨です。\n"
    assert "\nHost: Welcome.\n" in export_cues("srt", *cues)


@pytest.mark.parametrize(("to", "name"), [("srt", "film.srt"), (None, "film.captions.vtt"), ("download", "film.vtt")])
def test_export_is_a_sidecar_only_after_a_change(tmp_path, to, name):
    description, path = build_description(build_track("speech", build_cue(1, 3, "web"))), tmp_path / name
    if to == "download":
        path.write_bytes(mp7gen.export_as(description, "captions").replace(b"\n", b"\r\n"))
    else:
        mp7gen.write_export(description, path, to)
    assert read_sidecars(tmp_path / "film.mp4") == []
    path.write_bytes(path.read_bytes().replace(b"web", b"Webb"))
    assert len(read_sidecars(tmp_path / "film.mp4")) == 1


def test_subrip_without_a_receipt_stays_an_export_until_it_changes():
    def build_sidecar(start):
        return build_track("subtitles-1", build_cue(start, 3, "Host: web"), **{"source-digest": str(start)})

    speech = build_track("speech", build_cue(1, 3, "web", speaker="Host"))
    description = update_tracks(build_description(speech), (build_sidecar(1),))
    description = replace(description, tracks=(build_track("speech", build_cue(1, 3, "Webb")), description.tracks[1]))
    assert update_tracks(description, (build_sidecar(1),)).tracks[1].cues == ()
    assert len(update_tracks(description, (build_sidecar(2),)).tracks[1].cues) == 1
    new_speech = description.tracks[0]
    assert update_tracks(build_description(speech), (new_speech, build_sidecar(1))).tracks[1].cues == ()
    assert len(update_tracks(build_description(speech), (build_sidecar(2),)).tracks[1].cues) == 1
