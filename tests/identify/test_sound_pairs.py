"""Test the sound in `duplicates` and `compare`: dubs, mute copies, lost streams and audio recordings."""

import json
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import mp7gen
from mp7gen.alignment.audio.sound_comparison import extend_beyond_pictures
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.editing.merge.audio_versions import align_recordings
from mp7gen.editing.merge.version_identity import is_same_footage
from mp7gen.errors import DescriptionError
from mp7gen.export.results.comparison_output import format_comparison_json, format_comparison_text
from mp7gen.export.results.duplicate_output import format_duplicate_json, format_duplicates_text
from mp7gen.fingerprint.audio.peak_picking import compute_audio_fingerprint
from mp7gen.identify.comparison import audio_alignment
from mp7gen.identify.duplicates import batch_scan, sound_search
from mp7gen.model import SoundStream, Span
from mp7gen.model.audio_channels import AudioChannel, ChannelRole
from mp7gen.report.page_writers import write_comparison_report
from tests.identify.synthetic_footage import make_description, make_footage
from tests.identify.synthetic_sound import make_programme, make_sound_description, make_tone, slice_sound, write_wave

make_programme = cache(make_programme)


def make_silence(seconds):
    return np.zeros_like(slice_sound(make_programme(1), 0, seconds))


def make_streams(*languages):
    return tuple(
        SoundStream(
            mix, "aac", 1, language=language, roles=(AudioChannel(ChannelRole.PROGRAMME, mix=mix, position="FC"),)
        )
        for mix, language in enumerate(languages, 1)
    )


def mix_dialogue(seed):
    """Return 12 s of one music track, with louder sound of `seed` from 4 s to 8 s."""
    dialogue = np.concatenate([make_silence(4), slice_sound(make_programme(seed), 0, 4), make_silence(4)])
    return 0.4 * slice_sound(make_programme(1), 0, 12) + dialogue


@pytest.fixture(scope="module")
def films():
    """Descriptions of the same pictures, by name."""
    frames, sound = make_footage(1), mix_dialogue(2)
    original = make_sound_description("original", sound, frames, sound=make_streams("en"))

    def replace_sound(name, samples, streams=original.media.sound):
        fingerprint = None if samples is None else make_sound_description(name, samples).audio_fingerprint
        media = replace(original.media, uri=name, sound=streams, has_audio=bool(streams))
        return replace(original, media=media, audio_fingerprint=fingerprint)

    tone_stream = SoundStream(1, "aac", 1, roles=(AudioChannel(ChannelRole.TONE),))
    data_stream = SoundStream(1, "pcm_s24le", 1, roles=(AudioChannel(ChannelRole.DATA),))
    bleeped = np.concatenate([slice_sound(sound, 0, 5), make_tone(2, 1000), slice_sound(sound, 7, 12)])
    versions = [
        original,
        replace_sound("copy", sound / 2),
        replace_sound("dub", mix_dialogue(3), make_streams("fr")),
        replace_sound("mute", None, ()),
        replace_sound("tone", make_tone(12, 1000), (tone_stream,)),
        replace_sound("bilingual", sound, make_streams("en", "fr")),
        replace_sound("old", None, (SoundStream(1, "aac", 1),)),
        replace_sound("dolby", make_silence(12), (data_stream,)),
        replace_sound("late", np.concatenate([make_silence(0.4), slice_sound(sound, 0, 11.6)])),
        replace_sound("bleeped", bleeped),
    ]
    return {description.media.uri: description for description in versions}


def find_pairs(store, *descriptions):
    for description in descriptions:
        mp7gen.write(description, store / f"{description.media.uri}.xml")
    return mp7gen.duplicates(store)


def summarize_pairs(pairs):
    return [(pair.relation, Path(pair.video).name, Path(pair.other_video).name, pair.matched_by) for pair in pairs]


@pytest.mark.parametrize(
    ("name", "matched_by", "sound", "phrase"),
    [
        ("copy", "both", "same", "is a copy of"),
        ("late", "both", "same", "is a copy of"),
        ("dub", "video", "different", "the sound differs for"),
        ("mute", "video", "mute", "original has sound"),
        ("tone", "video", "mute", "original has sound"),
        ("bilingual", "both", "other streams", "bilingual has 2 mixes (en, fr)"),
        ("old", "video", "not compared", "sound not compared"),
    ],
)
def test_only_equal_sound_makes_a_true_copy(tmp_path, films, name, matched_by, sound, phrase):
    (pair,) = find_pairs(tmp_path, films["original"], films[name])
    fields, text = json.loads(format_duplicate_json(pair)), format_duplicates_text([pair])
    assert (fields["relation"], fields["matched_by"], fields["sound"]) == ("copy", matched_by, sound)
    assert fields["is_true_copy"] == mp7gen.rows(pair)[0]["is_true_copy"] == ("is a copy of" in text)
    assert fields["is_true_copy"] == (sound == "same")
    assert phrase in text
    assert mp7gen.compare(films["original"], films[name]).sound == sound


def test_pair_names_a_lost_main_mix(tmp_path, films):
    text = format_duplicates_text(find_pairs(tmp_path, films["bilingual"], films["dub"]))
    assert "the sound differs for" in text
    assert "bilingual has 2 mixes (en, fr), and" in text


@pytest.mark.parametrize(("language", "expected_sound"), [("fr", "same"), (None, "same main mix")])
def test_untagged_second_mixes_make_no_true_copy(tmp_path, films, language, expected_sound):
    media = replace(films["original"].media, sound=make_streams("en", language))
    pairs = find_pairs(tmp_path, *(replace(films["original"], media=replace(media, uri=name)) for name in "abc"))
    assert {(pair.sound, pair.matched_by, pair.is_true_copy) for pair in pairs} == {
        (expected_sound, "both", bool(language))
    }
    assert ("3 copies" if language else "whose other mixes were not compared") in format_duplicates_text(pairs)


def test_sound_that_outlasts_the_pictures_is_compared(tmp_path, films):
    sound = np.concatenate([mix_dialogue(2), make_programme(9, 6)])
    long, long_copy = (make_sound_description(name, sound, make_footage(1)) for name in ("long", "long2"))
    pairs = find_pairs(tmp_path, films["original"], long, long_copy)
    assert sorted(pair.sound for pair in pairs) == ["different", "different", "same"]
    for versions, expected_kind in (((films["original"], long), "only in b"), ((long, films["original"]), "only in a")):
        (difference,) = mp7gen.compare(*versions).changes[0].sound_changes
        assert difference.change == expected_kind
        assert (difference.b_start, difference.b_end) == approx((12, 18), abs=0.5)


def test_sound_that_precedes_the_pictures_is_included_in_the_passage():
    source, query = (compute_audio_fingerprint(make_programme(1, seconds)) for seconds in (17, 12))
    passage = Overlap(0, 0, 1.0, 0, 12, 5, 17)
    spans = Span(Fraction(0), Fraction(12)), Span(Fraction(5), Fraction(17))
    assert extend_beyond_pictures(passage, query, source, *spans) == passage._replace(query_start=-5, start=0)


def test_undecoded_streams_are_not_mute(films):
    assert mp7gen.compare(films["dolby"], films["dolby"]).sound == "not compared"
    assert mp7gen.compare(films["dolby"], films["mute"]).sound == "mute"


def test_group_labels_each_sound_and_is_cached(tmp_path, films, monkeypatch):
    pairs = find_pairs(tmp_path, *(films[name] for name in ("original", "copy", "dub", "mute")))
    heading, *lines = format_duplicates_text(pairs).splitlines()
    assert heading.startswith("4 videos with the same pictures, whose sound differs")
    labels = [line.split("in common, ")[1] for line in lines]
    assert labels == ["sound 1, 1 mix (en)", "sound 2, 1 mix (fr)", "no sound", "sound 1, 1 mix (en)"]
    monkeypatch.setattr(sound_search, "search_recordings", None)  # fails if a recording is scanned again
    assert mp7gen.duplicates(tmp_path) == pairs


@pytest.mark.parametrize(
    ("name", "kind", "expected_range"), [("dub", "different", (4, 8)), ("bleeped", "only in a", (5, 7))]
)
def test_compare_locates_differing_sound(tmp_path, films, name, kind, expected_range):
    comparison = mp7gen.compare(films["original"], films[name])
    (fields,) = map(json.loads, format_comparison_json(comparison).splitlines())
    (difference,) = fields["sound_changes"]
    assert (fields["change"], fields["matched_by"], difference["change"]) == ("same", "video", kind)
    assert (difference["b_start"], difference["b_end"]) == approx(expected_range, abs=0.6)
    assert "the sound differs in 1 passage" in format_comparison_text(comparison)
    write_comparison_report(comparison, tmp_path / "page.html")
    assert f'data-start="{difference["b_start"]}"' in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("muted_range", "expected_sound"), [((0, 0), "same"), ((9, 11), "different")])
def test_quieter_copy_differs_only_where_it_lacks_audible_sound(tmp_path, muted_range, expected_sound):
    frames, sound = make_footage(1), slice_sound(make_programme(1), 0, 12).copy()
    slice_sound(sound, 3, 7)[:] *= 0.01  # 20 dB lower still, this passage has no peaks.
    quiet_sound = sound / 10
    slice_sound(quiet_sound, *muted_range)[:] = 0
    loud, quiet = make_sound_description("loud", sound, frames), make_sound_description("quiet", quiet_sound, frames)
    assert [pair.sound for pair in find_pairs(tmp_path, loud, quiet)] == [expected_sound]
    for versions in ((loud, quiet), (quiet, loud)):
        (change,) = mp7gen.compare(*versions).changes
        times = [seconds for item in change.sound_changes for seconds in (item.b_start, item.b_end)]
        assert times == approx(list(muted_range) if expected_sound == "different" else [], abs=0.6)


def test_missing_dialogue_over_faint_music_is_not_taken_for_a_lower_gain():
    music = make_programme(1, 12) / 100
    dialogue = np.concatenate([make_silence(2), make_programme(2, 10)])
    versions = (make_sound_description("a", sound, make_footage(1)) for sound in (music + dialogue, music))
    ((difference,),) = (change.sound_changes for change in mp7gen.compare(*versions).changes)
    assert (difference.b_start, difference.b_end) == approx((2, 12), abs=0.6)


def test_compare_measures_the_offset_between_sound_and_pictures(films):
    for a, b, expected_offset in (("original", "late", 0.4), ("late", "original", -0.4), ("original", "copy", 0)):
        (change,) = mp7gen.compare(films[a], films[b]).changes
        assert (change.matched_by, change.sound_offset) == ("both", approx(expected_offset, abs=0.05))


def test_recordings_pair_with_each_other_and_with_a_sound_track(tmp_path):
    pairs = find_pairs(
        tmp_path,
        make_sound_description("film", make_programme(5, 12), make_footage(1)),
        make_sound_description("master", make_programme(5, 12)),
        make_sound_description("pal", make_programme(5, 12, speed=25 / 24, pitch=25 / 24)),
        make_sound_description("tone", make_tone(12, 1000)),
        make_sound_description("tone2", make_tone(12, 1000)),
        make_sound_description("silence", make_silence(12)),
    )
    assert sorted(summarize_pairs(pairs)) == [
        ("copy", "pal", "master", "audio"),
        ("excerpt", "master", "film", "audio"),
        ("excerpt", "pal", "film", "audio"),
    ]
    assert pairs[0].is_true_copy
    assert pairs[0].parts[0].speed == approx(25 / 24, abs=0.005)


def test_shared_music_makes_no_copies(tmp_path):
    pairs = find_pairs(
        tmp_path,
        make_sound_description("film1", make_programme(5, 12), make_footage(1)),
        make_sound_description("film2", make_programme(5, 12), make_footage(2)),
        make_sound_description("talk1", mix_dialogue(2)),
        make_sound_description("talk2", mix_dialogue(3)),
    )
    assert {pair[1] for pair in summarize_pairs(pairs)} == {"film1", "talk1"}
    assert {(pair.relation, pair.matched_by) for pair in pairs} == {("shared", "audio")}
    assert "shares sound with" in format_duplicates_text(pairs)


@pytest.mark.slow
def test_compare_aligns_long_sound_in_a_worker(films, monkeypatch):
    versions = films["original"], films["original"]
    expected = mp7gen.compare(*versions).changes
    assert expected[0].sound_offset == 0
    monkeypatch.setattr(audio_alignment, "_MIN_WORKER_SECONDS", 5)
    monkeypatch.setattr(audio_alignment, "count_usable_cores", lambda: 2)
    monkeypatch.setattr(audio_alignment, "align_audio", None)  # fails if the alignment runs in this process
    assert mp7gen.compare(*versions).changes == expected


def test_adding_a_longer_recording_gives_the_result_of_a_first_run(tmp_path):
    sound = make_programme(7, 30)
    find_pairs(tmp_path, make_sound_description("short", slice_sound(sound, 3.1, 9.3)))
    pairs = find_pairs(tmp_path, make_sound_description("long", sound))
    assert summarize_pairs(pairs) == [("excerpt", "short", "long", "audio")]
    next(tmp_path.glob(".*/duplicates.json")).unlink()
    assert mp7gen.duplicates(tmp_path) == pairs


def test_added_recording_keeps_sound_that_the_reverse_search_misses(tmp_path, monkeypatch):
    search_recordings = sound_search.search_recordings

    def search_whole_recordings_only(queries, corpus):
        return search_recordings(queries, corpus) if queries[0].time_ranges[0][1] == np.inf else [[]]

    monkeypatch.setattr(sound_search, "search_recordings", search_whole_recordings_only)
    sound = make_programme(7, 30)
    find_pairs(tmp_path, make_sound_description("short", slice_sound(sound, 3.1, 9.3)))
    (pair,) = find_pairs(tmp_path, make_sound_description("long", sound))
    assert summarize_pairs([pair]) == [("excerpt", "short", "long", "audio")]
    assert pair.seconds == approx(6.2, abs=0.5)


@pytest.mark.slow
def test_workers_compare_sound(tmp_path, films, monkeypatch):
    monkeypatch.setattr(batch_scan, "_MIN_JOB_SECONDS", 2)
    monkeypatch.setattr(batch_scan, "count_usable_cores", lambda: 2)
    monkeypatch.setattr(batch_scan, "iter_shared_parts", None)  # fails if the scan runs in this process
    assert [pair.sound for pair in find_pairs(tmp_path, films["original"], films["dub"])] == ["different"]


def test_compare_and_merge_find_the_same_cuts_in_a_recording():
    sound = np.concatenate([make_silence(2), make_programme(7, 30), make_silence(3)])
    pieces = slice_sound(sound, 0, 10), slice_sound(sound, 15, 24), make_programme(8, 5), slice_sound(sound, 24, 35)
    a, b = make_sound_description("a", sound), make_sound_description("b", np.concatenate(pieces))
    changes = mp7gen.compare(a, b).changes
    assert [change.change for change in changes] == ["same", "removed", "same", "added", "same"]
    times = np.array([(change.a_start, change.a_end, change.b_start, change.b_end) for change in changes])
    expected = [(0, 10, 0, 10), (10, 15, 10, 10), (15, 24, 10, 19), (24, 24, 19, 24), (24, 35, 24, 35)]
    assert times == approx(np.array(expected), abs=0.25)
    assert [(change.matched_by, change.sound) for change in changes[::2]] == [("audio", "same")] * 3
    spans = [(old.start, old.end_exclusive, new.start, new.end_exclusive) for old, new in align_recordings(a, b)]
    assert np.array(spans, float) == approx(times[::2], abs=0.002)


def test_recordings_are_versions_only_if_most_of_their_sound_is_equal():
    music, speech, other_speech = (make_programme(seed, 10) for seed in (5, 6, 7))

    def is_version(old_pieces, new_pieces):
        old, new = (make_sound_description("a", np.concatenate(pieces)) for pieces in (old_pieces, new_pieces))
        return is_same_footage(old, new)

    assert is_version([speech], [make_silence(15), slice_sound(speech, 0.5, 10) / 2])
    opening = [make_silence(15), slice_sound(music, 0, 4)]
    assert not is_version([*opening, speech], [*opening, other_speech])
    assert not is_version([music / 2 + speech], [music / 2 + other_speech])


def test_comparison_page_shows_the_waveform_of_each_recording(tmp_path):
    recording = mp7gen.describe(write_wave(tmp_path / "a.wav", make_programme(1, 4)))
    write_comparison_report(mp7gen.compare(recording, recording), tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count('class="poster" alt="" src="data:image/') == 2


def test_compare_of_a_recording_needs_sound_in_both():
    tone = make_sound_description("tone", make_tone(5, 1000))
    assert format_comparison_text(mp7gen.compare(tone, tone)).endswith("No sound in common\n")
    with pytest.raises(DescriptionError, match=r"mute: cannot be compared with an audio recording: it has no sound"):
        mp7gen.compare(tone, make_description("mute", make_footage(1, 2)))
