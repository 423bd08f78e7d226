"""Test the roles and the mixes that `AudioReader` finds in generated masters."""

import numpy as np
import pytest

from mp7gen.errors import OptionError
from mp7gen.model import Media
from mp7gen.model.audio_summary import format_mix_channels, list_audio_notices
from mp7gen.video.audio.signal_classes import SignalClass, measure_signals
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.streams.audio_reader import AudioReader
from tests.video.audio import synthetic_masters as masters
from tests.video.audio.synthetic_masters import RATE, correlate, write_master

SPEECH, OTHER_SPEECH = masters.generate_speech(1), masters.generate_speech(2)
LEFT, RIGHT = masters.generate_music(3), masters.generate_music(4)
SILENCE, TONE, TIMECODE = masters.generate_silence(), masters.generate_line_up_tone(), masters.generate_timecode()
MIX, DUB = [SPEECH + LEFT, SPEECH + RIGHT], [OTHER_SPEECH + LEFT, OTHER_SPEECH + RIGHT]
RUMBLE = masters.generate_music(5, smoothing=300)
SURROUND = [LEFT, RIGHT, SPEECH, RUMBLE, 0.3 * masters.generate_music(6), 0.3 * masters.generate_music(7)]
IS_FIRST_TURN = np.arange(len(SPEECH)) < len(SPEECH) // 2


class Reading:
    """What `AudioReader` reports and delivers for the file at `path`."""

    def __init__(self, path, selection=None):
        mono_blocks, self.other_mixes, self.layouts = [], {}, set()

        def create_listener(channels):
            return lambda _, samples: self.other_mixes.setdefault(channels, []).append(samples)

        def restart_main_listener():
            mono_blocks.clear()
            return lambda _, samples: mono_blocks.append(samples)

        with PacketReader(path) as demuxer:
            reader = AudioReader(demuxer, selection)
            reader.add_listener(RATE, lambda _, samples: mono_blocks.append(samples))
            reader.add_channel_listener(lambda _start, _rate, positions, _samples: self.layouts.add(positions))
            reader.add_other_mix_listeners(RATE, create_listener, restart_main_listener)
            for packet in demuxer.iter_all_packets():
                if listener := demuxer.listeners.get(packet.stream_index):
                    listener(packet)
            reader.flush()
            sound = reader.describe_streams()
        self.mono = np.concatenate(mono_blocks)
        self.channels = [channel for stream in sound for channel in stream.roles]
        self.roles = " ".join(channel.role for channel in self.channels)
        self.notices = list_audio_notices(Media(sound=sound))
        plan = {stream.stream: stream.roles for stream in sound}
        self.mixes = [mix for number in (1, 2, 3) if (mix := format_mix_channels(plan, number))]


def add_line_up(channels):
    return [np.concatenate([TONE[: 5 * RATE], SILENCE[:RATE], channel]) for channel in channels]


@pytest.mark.parametrize("is_one_stream", [False, True])
def test_each_role_is_found_after_a_line_up(tmp_path, is_one_stream):
    channels = add_line_up([TIMECODE, TONE, SPEECH, -SPEECH, *masters.generate_data_pair(), 0.5 * SPEECH])
    channels += [np.zeros_like(channels[0]), 0.02 * masters.generate_music(8, 18) + 0.1]  # Hiss with a DC offset.
    reading = Reading(write_master(tmp_path / "a.mkv", *([channels] if is_one_stream else channels)))
    assert reading.roles == "timecode tone programme inverted-copy data data copy silence silence"
    assert reading.channels[3].copy_of == ("1:3" if is_one_stream else "3:1")
    assert abs(reading.mono[6 * RATE :] - 2**0.5 * SPEECH).max() < 1e-4
    timecode_notice, data_notice = reading.notices
    assert timecode_notice.startswith("audio 1:1: linear timecode" if is_one_stream else "audio 1: linear timecode")
    assert "Dolby E" in data_notice


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        pytest.param([SILENCE, SILENCE, *MIX], ["3,4"], id="later tracks"),
        pytest.param([*MIX, *MIX], ["1,2"], id="repeated pair"),
        pytest.param([LEFT, RIGHT, *MIX], ["3,4"], id="M&E first"),
        pytest.param([*MIX, *DUB], ["1,2", "3,4"], id="dub"),
        pytest.param([SPEECH, OTHER_SPEECH], ["1", "2"], id="mono languages"),
        pytest.param([SPEECH * IS_FIRST_TURN, SILENCE, OTHER_SPEECH * ~IS_FIRST_TURN], ["1,3"], id="microphones"),
        pytest.param([LEFT, RIGHT, SPEECH], ["1,2,3"], id="stems"),
        pytest.param([*SURROUND, LEFT + 0.7 * SPEECH, RIGHT + 0.7 * SPEECH], ["1,2,3,4,5,6"], id="5.1 and stereo"),
    ],
)
def test_mono_streams_are_divided_into_mixes(tmp_path, channels, expected):
    reading = Reading(write_master(tmp_path / "a.mov", *add_line_up(channels)))
    assert reading.mixes == expected
    assert list(reading.other_mixes) == expected[1:]
    if len(channels) == 8:
        assert reading.layouts == {("FL", "FR", "FC", "LFE", "SL", "SR")}


@pytest.mark.parametrize("left", [TIMECODE, TONE, -SPEECH, SILENCE, masters.generate_data_pair(bits=16)[0]])
def test_a_stereo_stream_gives_its_speech_in_one_reading(tmp_path, monkeypatch, left):
    monkeypatch.delattr("mp7gen.video.streams.audio_reader.AudioSource")
    assert abs(correlate(Reading(write_master(tmp_path / "a.mov", [left, SPEECH])).mono, SPEECH)) > 0.999


def test_two_languages_in_a_stereo_stream_are_separate_mixes(tmp_path):
    left, right = masters.generate_speech(1, 20), masters.generate_speech(2, 20)
    reading = Reading(write_master(tmp_path / "a.mov", [left, right]))
    assert reading.mixes == ["1:1", "1:2"]
    assert correlate(reading.mono, left) > 0.999
    assert correlate(np.concatenate(reading.other_mixes["1:2"]), right) > 0.999


@pytest.mark.parametrize("kind", ["turns", "delayed", "short"])
def test_other_stereo_speech_is_one_mix(tmp_path, kind):
    left, right = masters.generate_speech(1, 32), masters.generate_speech(2, 32)
    is_left_turn = np.arange(len(left)) // (3 * RATE) % 2 == 0
    channels = {
        "turns": [left * is_left_turn, right * ~is_left_turn],
        "delayed": [left, np.roll(left, 100)],
        "short": [SPEECH, OTHER_SPEECH],
    }
    assert Reading(write_master(tmp_path / "a.mov", channels[kind])).mixes == ["1"]


def test_speech_on_a_declared_lfe_channel_is_heard(tmp_path):
    path = write_master(tmp_path / "a.mov", [*[SILENCE] * 3, SPEECH, *[SILENCE] * 4], layouts={0: "7.1"})
    assert correlate(Reading(path).mono, SPEECH) > 0.999


def test_tags_separate_languages_and_demote_commentary(tmp_path):
    tags = {0: {"language": "eng", "title": "Director's commentary"}, 1: {"language": "eng"}, 2: {"language": "fre"}}
    streams = masters.generate_speech(9), SPEECH * IS_FIRST_TURN, OTHER_SPEECH * ~IS_FIRST_TURN
    reading = Reading(write_master(tmp_path / "a.mkv", *streams, tags=tags))
    assert reading.mixes == ["2", "3", "1"]
    assert correlate(np.concatenate(reading.other_mixes["3"]), streams[2]) > 0.999
    assert [notice.split(":")[0] for notice in reading.notices] == ["audio 1", "audio 3"]


def test_a_file_with_only_data_is_silent(tmp_path):
    reading = Reading(write_master(tmp_path / "a.mov", *masters.generate_data_pair(bits=24)))
    assert (reading.roles, reading.mixes) == ("data data", [])
    assert np.array_equal(reading.mono, SILENCE)


@pytest.mark.parametrize(("selection", "expected"), [("2", OTHER_SPEECH), ("1:1", TIMECODE), ("1", SPEECH)])
def test_a_selection_is_the_only_mix(tmp_path, selection, expected):
    reading = Reading(write_master(tmp_path / "a.mov", [TIMECODE, SPEECH], OTHER_SPEECH), selection)
    assert correlate(reading.mono, expected) > 0.999
    assert not reading.other_mixes


@pytest.mark.parametrize(("selection", "message"), [("0", r"streams \(1\), got 0"), ("1:3", "from 1 to 2 of stream 1")])
def test_a_missing_stream_or_channel_is_refused(tmp_path, selection, message):
    with pytest.raises(OptionError, match=message):
        Reading(write_master(tmp_path / "a.mov", [SPEECH[:RATE]] * 2), selection)


def test_a_layout_change_beside_a_silent_stream_loses_no_speech(tmp_path):
    options = {"codec": "ac3", "rate": 32000}
    speech = masters.generate_speech(1, 3, 32000)
    stereo, silence = [speech, speech], 0 * speech
    first = write_master(tmp_path / "a.ts", [silence] * 2, stereo, **options)
    surround = [silence, silence, speech, silence, silence, silence]
    second = write_master(tmp_path / "b.ts", [silence] * 2, surround, layouts={1: "5.1(side)"}, **options)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    mono = Reading(first).mono
    assert [half.std() > 0.08 for half in np.array_split(mono, 2)] == [True, True]
    assert len(mono) / RATE == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize("frame_rate", [24, 25, 30])
@pytest.mark.parametrize("rate", [44100, 48000, 96000])
def test_timecode_is_recognised_after_an_analogue_recording(rate, frame_rate):
    timecode = masters.generate_timecode(1, rate, frame_rate)
    recorded = np.convolve(timecode, np.hanning(rate // 5000), "same") + 0.2 * masters.generate_music(0, 1, rate)
    counts = measure_signals(np.float32(recorded)[None], rate).class_counts[0]
    assert counts[SignalClass.TIMECODE] == counts.sum()
