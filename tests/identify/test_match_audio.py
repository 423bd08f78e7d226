"""Test `match` by sound, and the alignment of two audio fingerprints."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import mp7gen
from mp7gen.alignment.audio.audio_search import align_audio
from mp7gen.errors import DescriptionError
from mp7gen.export.results.match_output import format_answer_json, format_answer_text
from mp7gen.fingerprint.audio.peak_picking import compute_audio_fingerprint
from mp7gen.identify.results import Verdict
from tests.identify.synthetic_footage import FRAME_RATE, add_to_store, make_footage, slice_seconds
from tests.identify.synthetic_sound import (
    add_sound_to_store,
    make_noise,
    make_programme,
    make_sound_description,
    make_tone,
    slice_sound,
    write_sound_film,
    write_wave,
)

PAL_RATIO = 25 / 24
LINE_UP = np.concatenate([make_tone(5, 1000), np.zeros(40_000, np.float32)]) + make_noise(10, -62)


def align_samples(query, source):
    return align_audio(compute_audio_fingerprint(query), compute_audio_fingerprint(source))


def list_times(overlaps):
    return [approx((item.query_start, item.query_end, item.start, item.end), abs=0.35) for item in overlaps]


def summarize_answer(answer):
    return [(match.description.stem, match.matched_by) for match in answer.matches]


@pytest.fixture(scope="module")
def footage():
    return make_footage(1, 12)


@pytest.fixture(scope="module")
def store(tmp_path_factory, footage):
    store = tmp_path_factory.mktemp("store")
    add_sound_to_store(store, "radio", make_programme(1), start_timecode="10:00:00:00")
    add_sound_to_store(store, "tape", np.concatenate([LINE_UP, make_programme(2, 10)]))
    add_sound_to_store(store, "original", make_programme(3, 12), footage)
    add_sound_to_store(store, "dub", make_programme(4, 12), footage)
    add_to_store(store, "mute", footage)
    return store


@pytest.mark.parametrize(
    ("speed", "pitch"),
    [
        (1, 1),
        (PAL_RATIO, PAL_RATIO),
        (0.959, 0.959),
        (PAL_RATIO, 1),
        (1 / PAL_RATIO, 1),
        (1, PAL_RATIO),
        (1.027, 1.027),
    ],
)
def test_clip_is_found_at_each_speed_and_pitch(store, speed, pitch):
    clip = slice_sound(make_programme(1, speed=speed, pitch=pitch), 4.1, 14.1)
    (match,) = mp7gen.match(make_sound_description("clip", clip), store).matches
    assert (match.description.stem, match.matched_by) == ("radio", "audio")
    assert [(0, 10, 4.1 * speed, 14.1 * speed)] == list_times([match])
    assert match.speed == approx(speed, abs=0.005)


def test_sound_file_is_found_under_noise_and_a_louder_programme(store, tmp_path):
    clip = slice_sound(make_programme(1), 7, 12) + 1.4 * make_programme(9, 5) + make_noise(5, -35)
    answer = mp7gen.match(write_wave(tmp_path / "clip.wav", clip), store)
    (match,) = answer.matches
    assert match.start - match.query_start == approx(7, abs=0.03)
    assert match.start_timecode.startswith("10:00:07")
    assert json.loads(format_answer_json(answer))["matches"][0]["matched_by"] == "audio"
    assert format_answer_text(answer).endswith(", by audio\n")


@pytest.mark.parametrize(
    ("samples", "verdict"), [(LINE_UP, Verdict.TOO_LITTLE_DETAIL), (make_programme(9, 10), Verdict.NO_MATCH)]
)
def test_line_up_and_other_sound_match_nothing(store, tmp_path, samples, verdict):
    assert mp7gen.match(write_wave(tmp_path / "clip.wav", samples), store).verdict is verdict


def test_true_copy_is_listed_before_a_dub_and_a_mute_copy(store, footage, tmp_path):
    clip = write_sound_film(tmp_path / "clip.mkv", slice_seconds(footage, 2, 8), slice_sound(make_programme(3), 2, 8))
    first, *others = summarize_answer(mp7gen.match(clip, store))
    assert (first, sorted(others)) == (("original", "both"), [("dub", "video"), ("mute", "video")])


def test_sound_is_found_where_it_continues_under_other_pictures(store, footage):
    frames = np.concatenate([slice_seconds(footage, 0, 6), make_footage(7, 6)])
    answer = mp7gen.match(make_sound_description("clip", make_programme(3, 12), frames), store)
    matches = [match for match in answer.matches if match.description.stem == "original"]
    assert [match.matched_by for match in matches] == ["both", "audio"]
    assert list_times(matches) == [(0, 6, 0, 6), (6, 12, 6, 12)]


def test_dub_that_keeps_the_music_matches_by_video_alone(store, footage):
    samples = make_programme(3, 12)
    slice_sound(samples, 4, 7)[:] += 3 * make_programme(9, 3)
    assert ("original", "video") in summarize_answer(
        mp7gen.match(make_sound_description("dub", samples, footage), store)
    )


def test_sound_places_a_clip_within_a_static_shot(footage, tmp_path):
    frames = np.repeat(footage[10:11], 16 * FRAME_RATE, axis=0)
    add_sound_to_store(tmp_path, "slide", make_programme(1, 16), frames)
    query = make_sound_description("clip", slice_sound(make_programme(1), 9, 13), slice_seconds(frames, 9, 13))
    answer = mp7gen.match(query, tmp_path)
    assert summarize_answer(answer) == [("slide", "both")]
    assert list_times(answer.matches) == [(0, 4, 9, 13)]


def test_sound_that_is_out_of_sync_is_a_match_of_its_own(store, footage):
    query = make_sound_description("clip", slice_sound(make_programme(3), 4, 8), slice_seconds(footage, 1, 5))
    matches = [match for match in mp7gen.match(query, store).matches if match.description.stem == "original"]
    assert [(match.matched_by, round(match.start)) for match in matches] == [("video", 1), ("audio", 4)]


def test_truncated_sound_file_matches_and_reports_its_missing_end(store, tmp_path):
    path = write_wave(tmp_path / "clip.wav", make_programme(1, 8))
    path.write_bytes(path.read_bytes()[:64_044])
    answer = mp7gen.match(path, store)
    assert (summarize_answer(answer), answer.lost) == ([("radio", "audio")], (approx((4, 8), abs=0.01),))


def test_index_follows_added_and_removed_descriptions_and_lists_every_copy(tmp_path):
    query = make_sound_description("clip", slice_sound(make_programme(1), 2, 6))
    add_sound_to_store(tmp_path, "0", make_programme(1, 8))
    assert summarize_answer(mp7gen.match(query, tmp_path)) == [("0", "audio")]
    for number in range(1, 41):
        (tmp_path / f"{number}.xml").write_bytes((tmp_path / "0.xml").read_bytes())
    (tmp_path / "0.xml").unlink()
    matches = mp7gen.match(query, tmp_path).matches
    assert sorted(int(match.description.stem) for match in matches) == list(range(1, 41))
    assert not any(match.widely_shared for match in matches)


@pytest.mark.slow
def test_signature_tune_is_widely_shared_and_listed_last(tmp_path):
    tune = make_programme(1, 6)
    for seed in range(10, 14):
        add_sound_to_store(tmp_path, f"episode-{seed}", np.concatenate([tune, make_programme(seed, 10)]))
    add_sound_to_store(tmp_path, "interview", make_programme(2, 4))
    matches = mp7gen.match(
        make_sound_description("clip", np.concatenate([tune, make_programme(2, 4)])), tmp_path
    ).matches
    assert [match.widely_shared for match in matches] == [False, True, True, True, True]
    assert matches[0].description.stem == "interview"


@pytest.mark.slow
def test_description_without_an_audio_fingerprint_is_named_and_still_matches_by_video(tmp_path, footage, run_cli):
    add_to_store(tmp_path / "store", "old", footage, has_audio=True)
    add_to_store(tmp_path / "store", "mute", make_footage(2, 3))
    clip = write_sound_film(tmp_path / "clip.mkv", slice_seconds(footage, 2, 6), make_programme(3, 4))
    result = run_cli("match", clip, "--store", tmp_path / "store", text=True)
    assert (result.returncode, result.stdout.endswith("by video\n")) == (0, True)
    assert "not searched: the sound of" in result.stderr
    assert "old.xml: no audio fingerprint" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes", [{"audio_fingerprint": None, "tracks": ()}, {"audio_fingerprint": b"M7AF"}], ids=["old", "truncated"]
)
def test_ingest_adds_a_missing_audio_fingerprint_and_changes_nothing_else(tmp_path, footage, changes):
    film = write_sound_film(tmp_path / "film.mkv", slice_seconds(footage, 0, 6), make_programme(3, 6))
    store, query = tmp_path / "store", make_sound_description("clip", slice_sound(make_programme(3, 6), 1, 5))
    mp7gen.ingest([film], store)
    (path,) = store.glob("*.xml")
    description = mp7gen.read(path)
    mp7gen.write(replace(description, **changes), path)
    assert mp7gen.match(query, store).verdict is Verdict.NO_MATCH
    mp7gen.ingest([film], store)
    assert mp7gen.read(path) == description
    assert list_times(mp7gen.match(query, store).matches) == [(0, 4, 1, 5)]


def test_query_with_an_unreadable_audio_fingerprint_is_refused(store):
    with pytest.raises(DescriptionError, match="clip: the audio fingerprint has version 9"):
        mp7gen.match(replace(make_sound_description("clip", LINE_UP), audio_fingerprint=b"M7AF\x09\0\0\0\0"), store)


def test_alignment_reports_each_passage_of_an_edit():
    source = make_programme(1, 40)
    parts = slice_sound(source, 25, 40), make_programme(9, 8), slice_sound(source, 3, 9), slice_sound(source, 10, 20)
    overlaps = align_samples(np.concatenate(parts), source)
    assert list_times(overlaps) == [(0, 15, 25, 40), (23, 29, 3, 9), (29, 39, 10, 20)]


@pytest.mark.slow
def test_alignment_follows_a_small_speed_difference_across_silence():
    speed = 24 / 23.976
    source, query = make_programme(1, 120), make_programme(1, 120, speed=speed, pitch=speed)
    source[400_000:560_000] = query[400_000:560_000] = 0
    (overlap,) = align_samples(query, source)
    assert [(0, 120 / speed, 0, 120)] == list_times([overlap])
    assert overlap.speed == approx(speed, abs=0.0003)


def test_alignment_of_repeating_music_prefers_the_offset_that_explains_everything():
    loop = make_programme(1, 4)
    source = np.concatenate([make_programme(2, 3), *[loop] * 6, make_programme(3, 3)])
    assert list_times(align_samples(slice_sound(source, 10, 30), source)) == [(0, 20, 10, 30)]
