"""Test that the sound files beside a film scan are its audio."""

import hashlib
import io
import shutil
import struct
from threading import Event

import av
import numpy as np
import pytest

import mp7gen
from mp7gen.model.audio_summary import list_audio_notices
from mp7gen.video.encoding.fragments import FragmentEncoder
from mp7gen.video.file_probe import read_header_summary
from mp7gen.video.sources.scan_sound import find_scan_sound
from mp7gen.video.sources.source_resolution import resolve_media_source
from mp7gen.video.verified_video import find_verified_video
from tests.audio_recordings import SAMPLE_RATE, write_broadcast_wave
from tests.video.audio.synthetic_masters import RATE, correlate, generate_speech, read_clip, write_master
from tests.video.synthetic_streams import write_image_sequence

SPEECH, OTHER_SPEECH = generate_speech(1, 0.5), generate_speech(4, 0.5)


def write_scan(directory):
    """Write half a second of frames named reel1_86400.dpx and so on."""
    return write_image_sequence(directory, [np.full((32, 32, 3), 128, np.uint8)] * 12)[0]


def write_sound(path, samples=SPEECH):
    path.parent.mkdir(exist_ok=True)
    codec = {".wav": "pcm_s16le", ".mp3": "mp3"}[path.suffix]
    return write_master(path, samples, codec=codec, has_picture=False)


@pytest.mark.parametrize(
    ("directory", "names", "expected"),
    [
        ("film", ["film/reel1.wav"], ["reel1.wav"]),
        ("film", ["film/optical.wav"], ["optical.wav"]),
        ("film", ["film.wav", "other.wav"], ["../film.wav"]),
        ("film", ["audio/Reel1_optical.wav", "audio/reel10.wav", "audio/reel1_2.wav"], ["../audio/Reel1_optical.wav"]),
        ("dpx", ["sound/mag.wav"], ["../sound/mag.wav"]),
        ("film", ["film/reel1.mp3", "film/reel1.wav"], ["reel1.wav"]),
        ("film", ["reel1_R.wav", "reel1_C.wav", "reel1_L.wav"], ["../reel1_L.wav", "../reel1_R.wav", "../reel1_C.wav"]),
        ("film", ["interview.wav"], []),
    ],
)
def test_sound_files_are_found_by_name_and_location(tmp_path, directory, names, expected):
    first_frame = write_scan(tmp_path / directory)
    for name in names:
        write_sound(tmp_path / name)
    scan_sound = find_scan_sound(resolve_media_source(first_frame))
    assert (list(scan_sound.file_by_name), scan_sound.problem) == (expected, None)


@pytest.mark.parametrize(
    ("seconds_by_name", "expected"),
    [
        ({"mag.wav": 0.5, "optical.wav": 0.5}, "mag.wav, optical.wav: each may be the scan's sound"),
        ({"interview.wav": 3}, "interview.wav: not used as the scan's sound"),
        ({"reel1.wav": 3}, "reel1.wav: the sound lasts 3.0 s, and the scan 0.5 s"),
    ],
)
def test_a_doubtful_sound_file_is_named(tmp_path, seconds_by_name, expected):
    first_frame = write_scan(tmp_path / "film")
    for name, seconds in seconds_by_name.items():
        write_sound(first_frame.with_name(name), generate_speech(1, seconds))
    description = mp7gen.describe(first_frame)
    (notice,) = list_audio_notices(description.media, description.settings)
    assert notice.startswith(expected)
    assert description.media.has_audio == ("reel1.wav" in seconds_by_name)


def test_a_scan_is_described_and_played_with_its_sound(tmp_path):
    first_frame = write_scan(tmp_path / "film")
    paths = write_sound(tmp_path / "film_L.wav"), write_sound(tmp_path / "film_R.wav", -SPEECH)
    description = mp7gen.describe(first_frame)
    assert [(stream.stream, stream.sha256, stream.roles[0].role) for stream in description.media.sound] == [
        (1, hashlib.sha256(paths[0].read_bytes()).hexdigest(), "programme"),
        (2, hashlib.sha256(paths[1].read_bytes()).hexdigest(), "inverted-copy"),
    ]
    assert correlate(read_clip(description, tmp_path / "clips")[0], SPEECH) > 0.95
    video_file = find_verified_video(description, None)
    assert read_header_summary(video_file).has_decodable_audio
    with FragmentEncoder(video_file, description.media.frame_rate) as encoder:
        fragment = encoder.encode_fragment(description.span, Event(), is_last=True)
    with av.open(io.BytesIO(fragment)) as container:
        assert max(frame.to_ndarray().std() for frame in container.decode(audio=0)) > 0.05

    for path in paths:
        path.unlink()
    clip = mp7gen.write_clips(description, tmp_path / "mute", preset="ultrafast")[0]
    assert clip.notices[0] == "../film_L.wav: the sound file was not found"


def test_ingest_adds_new_sound_to_the_scan_and_not_as_an_item(tmp_path, recorded_jobs):
    def ingest():
        (outcome,) = mp7gen.ingest(tmp_path / "delivery", tmp_path / "store").outcomes
        return outcome.action, [stream.sha256 for stream in mp7gen.read(outcome.description).media.sound]

    write_scan(tmp_path / "delivery" / "dpx")
    assert ingest() == ("described", [])
    for samples in (SPEECH, np.tile(OTHER_SPEECH, 2)):
        path = write_sound(tmp_path / "delivery" / "audio" / "reel1.wav", samples)
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        assert ingest() == ("updated", [sha256])
        assert ingest() == ("unchanged", [sha256])
    assert [name for name, _ in recorded_jobs].count("describe_video") == 1
    shutil.rmtree(path.parent)
    assert ingest() == ("unchanged", [sha256])


@pytest.mark.parametrize(
    ("start_seconds", "duration_seconds", "expected_offset"),
    [
        pytest.param(3597, 4, -3, id="leader"),
        pytest.param(3600.25, 1, 0.25, id="late start"),
        pytest.param(36000, 1, 0, id="unrelated timecode"),
        pytest.param(3600.125, 0.5, 0, id="conformed"),
    ],
)
def test_sound_is_synchronised_by_its_time_reference(tmp_path, start_seconds, duration_seconds, expected_offset):
    def add_timecode(data, frame_index):
        data = bytearray(data[:1664] + bytes(384) + data[1664:])
        struct.pack_into("<I", data, 4, 2048)
        struct.pack_into("<f192xI", data, 1724, 24, int(f"010000{frame_index:02}", 16))
        return data

    images = [np.full((32, 32, 3), 128, np.uint8)] * 12
    first_frame = write_image_sequence(tmp_path / "film", images, patch_header=add_timecode)[0]
    samples = generate_speech(1, duration_seconds, SAMPLE_RATE)
    write_broadcast_wave(tmp_path / "film.wav", samples, time_reference=round(start_seconds * SAMPLE_RATE))
    description = mp7gen.describe(first_frame)
    assert description.media.start_timecode == "01:00:00:00"
    assert list_audio_notices(description.media, description.settings) == []
    clip_samples = read_clip(description, tmp_path / "clips")[0]
    positions = (np.arange(RATE // 2) / RATE - expected_offset) * SAMPLE_RATE
    assert correlate(clip_samples, np.interp(positions, np.arange(len(samples)), samples, left=0)) > 0.9
