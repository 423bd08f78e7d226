"""Audio files: their formats, their timecode, and their corruption and truncation."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mp7gen
from mp7gen.errors import LimitError, VideoError
from mp7gen.video import audio_demuxer
from mp7gen.video.audio_demuxer import AudioDemuxer
from mp7gen.video.sources import wave
from mp7gen.video.sources.hashed_file import HashedFile
from mp7gen.video.sources.source_resolution import build_single_file_source
from tests.audio_recordings import encode_audio, make_riff_chunk, write_broadcast_wave
from tests.audio_signals import SAMPLE_RATE, make_noise

SAMPLES = make_noise(6, -20)
CODEC_BY_SUFFIX = {
    "wav": "pcm_s24le",
    "aiff": "pcm_s16be",
    "flac": "flac",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "opus": "libopus",
    "mka": "flac",
}


def get_lost_ranges(description):
    return [(float(span.start), float(span.end_exclusive)) for span in description.lost]


@pytest.mark.parametrize("suffix", CODEC_BY_SUFFIX)
def test_intact_file_has_no_losses_and_a_truncated_one_loses_its_end(tmp_path, suffix):
    path = encode_audio(tmp_path / f"tape.{suffix}", SAMPLES, CODEC_BY_SUFFIX[suffix])
    description = mp7gen.describe(path)
    assert (description.media.is_audio_only, description.stretches) == (True, ())
    assert description.span.duration == pytest.approx(6, abs=0.08)

    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    truncated = mp7gen.describe(path)
    ((start, end),) = get_lost_ranges(truncated)
    assert start == pytest.approx(truncated.span.end_exclusive, abs=0.05)
    assert end == pytest.approx(start + 0.04 if suffix == "opus" else 6, abs=0.15)  # Ogg declares no duration.


@pytest.mark.parametrize("suffix", ["flac", "m4a", "opus", "mp3"])
def test_overwritten_bytes_are_lost_at_their_time(tmp_path, suffix):
    path = encode_audio(tmp_path / f"tape.{suffix}", SAMPLES, CODEC_BY_SUFFIX[suffix])
    data = path.read_bytes()
    middle, byte_count = len(data) // 2, len(data) // 20
    path.write_bytes(data[:middle] + bytes(byte_count) + data[middle + byte_count :])
    description = mp7gen.describe(path)
    ((start, end),) = get_lost_ranges(description)
    assert 1.9 < start < end < 4.2
    assert description.span.duration > 5.5
    assert mp7gen.validate(mp7gen.to_xml(description)) == []


def make_ixml(rate, flag="NDF"):
    speed = f"<TIMECODE_RATE>{rate}</TIMECODE_RATE><TIMECODE_FLAG>{flag}</TIMECODE_FLAG>"
    return f"<BWFXML><TAPE>R&amp;7</TAPE><NOTE>A & B</NOTE><SPEED>{speed}</SPEED></BWFXML>\0\0\0".encode()


@pytest.mark.parametrize(
    ("seconds", "options", "expected"),
    [
        (0, {}, (None, 25, True, None)),
        (36000.5, {}, ("10:00:00:12", 25, True, None)),
        (0, {"ixml": make_ixml("24/1")}, ("00:00:00:00", 24, False, "R&7")),
        (3600.5, {"ixml": make_ixml("24/1"), "is_rf64": True}, ("01:00:00:12", 24, False, "R&7")),
        (3603.6, {"ixml": make_ixml("30000/1001")}, ("01:00:00:00", Fraction(30000, 1001), False, "R&7")),
        (3599.9964, {"ixml": make_ixml("29.97", "DF")}, ("01:00:00;00", Fraction(30000, 1001), False, "R&7")),
        (3600, {"ixml": make_ixml("0/0")}, ("01:00:00:00", 25, True, "R&7")),
    ],
)
def test_time_reference_becomes_the_start_timecode(tmp_path, seconds, options, expected):
    path = write_broadcast_wave(tmp_path / "a.wav", SAMPLES, time_reference=int(seconds * SAMPLE_RATE), **options)
    with AudioDemuxer(path) as demuxer:
        media = demuxer.build_media("", None)
    assert (media.start_timecode, media.frame_rate, media.rate_assumed, media.reel) == expected


@pytest.mark.parametrize("declared_size", [0, 16000, 0x7FFFF000, 0xFFFFFFFF])
def test_samples_beyond_an_outdated_or_unknown_size_are_read(tmp_path, declared_size):
    description = mp7gen.describe(write_broadcast_wave(tmp_path / "a.wav", SAMPLES, declared_size=declared_size))
    assert (description.span.duration, description.stretches) == (6, ())


def test_large_chunk_after_the_samples_is_not_audio(tmp_path):
    assert mp7gen.describe(write_broadcast_wave(tmp_path / "a.wav", SAMPLES, ixml=b" " * 20_000)).span.duration == 6


def test_file_without_samples_or_above_the_duration_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(VideoError, match=r"a\.wav: no audio could be decoded"):
        mp7gen.describe(write_broadcast_wave(tmp_path / "a.wav", SAMPLES[:0]))
    monkeypatch.setattr(audio_demuxer, "MAX_DURATION_HOURS", 0.001)
    with pytest.raises(LimitError, match="longer than the limit"):
        mp7gen.describe(write_broadcast_wave(tmp_path / "a.wav", SAMPLES))


CHUNKS = st.builds(
    make_riff_chunk,
    st.sampled_from([b"data", b"iXML", b"ds64", b"\0\0\0\0"]),
    st.binary(max_size=40) | st.builds(make_ixml, st.text("0123456789/.", max_size=9)),
    st.none() | st.integers(0, 2**32 - 1),
)


@given(chunks=st.lists(CHUNKS, max_size=4))
def test_any_sequence_of_chunks_gives_values_in_range(tmp_path_factory, chunks):
    path = tmp_path_factory.getbasetemp() / "chunks.wav"
    path.write_bytes(make_riff_chunk(b"RIFF", b"WAVE" + b"".join(chunks)))
    file = HashedFile(build_single_file_source(path))
    assert 0 <= wave.get_present_fraction(file) <= 1
    assert 1 <= (wave.read_recorder_metadata(file).timecode_rate or 1) <= 1000
    file.close()
