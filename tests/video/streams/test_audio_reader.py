"""Test `AudioReader` on generated files whose tones start at known times."""

import av
import numpy as np
import pytest

import mp7gen
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.streams.audio_reader import AudioReader
from tests.video.synthetic_audio import generate_tone, write_video_with_audio


def read_audio(path, *rates):
    """Return the audio at each sample rate in `rates`, aligned to the video's timeline, with silence in any gaps."""
    blocks = {rate: [] for rate in rates}
    with Demuxer(path) as demuxer:
        reader = AudioReader(demuxer)
        for rate in rates:
            reader.add_listener(
                rate, lambda start, samples, rate=rate: blocks[rate].append((round(start * rate), samples))
            )
        list(demuxer.iter_packets())
        reader.flush()
    tracks = [
        np.zeros(max((start_sample + len(samples) for start_sample, samples in blocks[rate]), default=0))
        for rate in rates
    ]
    for track, rate in zip(tracks, rates, strict=True):
        for start_sample, samples in blocks[rate]:
            track[max(start_sample, 0) : start_sample + len(samples)] = samples[max(-start_sample, 0) :]
    return tracks


@pytest.mark.parametrize("other_listener_count", [0, 1])
def test_deferring_gives_the_same_samples_and_delays_no_other_listener(tmp_path, monkeypatch, other_listener_count):
    monkeypatch.setattr("mp7gen.video.streams.audio_reader.MAX_DEFERRED_PACKETS", 110)
    path, blocks = write_video_with_audio(tmp_path / "a.mp4", [(0, generate_tone(6))], codec="aac"), []
    with Demuxer(path) as demuxer:
        reader = AudioReader(demuxer)
        for _ in range(other_listener_count):
            reader.add_listener(16000, lambda *_: None)
        reader.add_listener(8000, lambda _, samples: blocks.append(samples), can_defer=True)
        list(demuxer.iter_packets())
        assert bool(blocks) == bool(other_listener_count)
        reader.flush()
    (expected,) = read_audio(path, 8000)
    assert np.array_equal(np.concatenate(blocks)[-len(expected) :], expected)


def find_tone_edges(samples, rate=8000):
    """Return the times in seconds at which the tone starts and stops, alternately."""
    is_loud = np.convolve(abs(samples) > 0.15, np.ones(rate // 100), "same") > 0
    return (np.flatnonzero(np.diff(is_loud, prepend=False, append=False)) / rate).tolist()


def measure_frequency(samples, rate=8000):
    return np.argmax(abs(np.fft.rfft(samples))) * rate / len(samples)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mov", {}),
        ("a.mp4", {"codec": "aac", "layout": "mono", "rate": 44100}),
        ("a.ts", {"codec": "ac3", "layout": "5.1(side)", "origin_seconds": 5000}),
        ("a.mkv", {"codec": "pcm_s24le", "layout": "7.1", "rate": 96000}),
    ],
)
def test_each_listener_gets_its_rate_on_the_videos_timeline(tmp_path, name, options):
    beep = generate_tone(1, rate=options.get("rate", 48000))
    path = write_video_with_audio(
        tmp_path / name, [(0, np.concatenate([0 * beep, 0 * beep, beep, 0 * beep]))], **options
    )
    for rate, samples in zip((8000, 16000), read_audio(path, 8000, 16000), strict=True):
        assert find_tone_edges(samples, rate) == pytest.approx([2, 3], abs=0.04)
        assert measure_frequency(samples, rate) == pytest.approx(440, abs=1)


def test_a_late_start_and_a_gap_keep_their_times(tmp_path):
    (samples,) = read_audio(
        write_video_with_audio(tmp_path / "a.mkv", [(0.5, generate_tone(1)), (3, generate_tone(1))]), 8000
    )
    assert find_tone_edges(samples) == pytest.approx([0.5, 1.5, 3, 4], abs=0.05)


def test_concatenated_streams_continue_across_clock_and_format_changes(tmp_path):
    first_path = write_video_with_audio(tmp_path / "a.ts", [(0, 0 * generate_tone(4))], codec="mp2", origin_seconds=900)
    second_path = write_video_with_audio(
        tmp_path / "b.ts", [(0, generate_tone(4, rate=32000))], codec="mp2", layout="mono", rate=32000
    )
    first_path.write_bytes(first_path.read_bytes() + second_path.read_bytes())
    assert find_tone_edges(*read_audio(first_path, 8000)) == pytest.approx([4, 8], abs=0.15)


@pytest.mark.parametrize(("default_index", "expected"), [(None, 300), (1, 900)])
def test_the_default_stream_is_read(tmp_path, default_index, expected):
    path = write_video_with_audio(
        tmp_path / "a.mkv", [(0, generate_tone(2, 300))], [(0, generate_tone(2, 900))], default_index=default_index
    )
    assert measure_frequency(*read_audio(path, 8000)) == pytest.approx(expected, abs=1)


def test_video_without_audio_calls_no_listener(tmp_path):
    assert len(*read_audio(write_video_with_audio(tmp_path / "a.mkv"), 8000)) == 0


@pytest.mark.parametrize(("codec", "byte"), [("aac", 0x55), ("pcm_f32le", 0xFF)])
def test_corrupt_audio_affects_neither_other_audio_nor_video(tmp_path, codec, byte):
    path = write_video_with_audio(tmp_path / "a.mov", [(0, generate_tone(4))], codec=codec)
    expected, data = mp7gen.describe(path), bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        for packet in container.demux(audio=0):
            if packet.size and 1 <= packet.pts * packet.time_base < 2:
                data[packet.pos : packet.pos + packet.size] = bytes([byte]) * packet.size
    path.write_bytes(data)
    assert find_tone_edges(*read_audio(path, 8000)) == pytest.approx([0, 1, 2, 4], abs=0.07)
    actual = mp7gen.describe(path)
    assert (actual.scenes, actual.lost) == (expected.scenes, [])
