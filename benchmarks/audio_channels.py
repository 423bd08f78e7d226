"""Count how often the main mix is right on generated channel layouts of real speech and music.

Run `python -m benchmarks.audio_channels DIRECTORY`, where DIRECTORY has `speech/` and `music/` with excerpts of
30 seconds. Each layout starts with line-up tone and silence on all channels.
"""

import argparse
from collections import Counter
from pathlib import Path

import av
import numpy as np

from mp7gen.model.audio_summary import format_mix_channels
from mp7gen.video.audio.audio_source import StreamHeader
from mp7gen.video.audio.channel_survey import ChannelSurvey
from mp7gen.video.audio.mix_planning import plan_mixes
from mp7gen.video.audio.stream_decoder import BLOCK_SECONDS, AudioBlock

TRIAL_COUNT = 50
RATE, EXCERPT_SECONDS = 16000, 28


def read_excerpt(path):
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as container:
        blocks = [output.to_ndarray()[0] for frame in container.decode(audio=0) for output in resampler.resample(frame)]
    samples = np.resize(np.concatenate(blocks), RATE * EXCERPT_SECONDS)
    return 0.05 * samples / samples.std()


def build_layouts(speech, other_speech, music, other_music):
    """Map each layout's name to its mono streams, numbered from 1, and to the expected streams of each mix."""
    silence = 0 * speech
    left, right = 0.3 * (music + 0.4 * other_music), 0.3 * (music - 0.4 * other_music)
    mix, dub = [left + speech, right + speech], [left + other_speech, right + other_speech]
    first_turn = np.arange(len(speech)) // (7 * RATE) % 2 == 0
    question, answer = speech * first_turn, other_speech * ~first_turn
    spectrum = np.fft.rfft(music)
    spectrum[120 * EXCERPT_SECONDS :] = 0
    surround = [left, right, speech, np.fft.irfft(spectrum), 0.1 * other_music, 0.1 * np.roll(other_music, 300)]
    downmix = [surround[side] + 0.7 * speech + 0.7 * surround[4 + side] for side in (0, 1)]
    return {
        "stereo on 3 and 4": ([silence, silence, *mix], ["3,4"]),
        "mix, then M&E": ([*mix, left, right], ["1,2"]),
        "M&E, then mix": ([left, right, *mix], ["3,4"]),
        "two dubs": ([*mix, *dub], ["1,2", "3,4"]),
        "two mono languages": ([speech, other_speech], ["1", "2"]),
        "interview with leakage": (
            [question + 0.2 * np.roll(answer, 70), answer + 0.2 * np.roll(question, 70)],
            ["1,2"],
        ),
        "microphones on 1 and 3": ([question, silence, answer, silence], ["1,3"]),
        "music and speech stems": ([left, right, speech, speech], ["1,2,3,4"]),
        "stereo and 5.1": ([*downmix, *surround], ["1,2"]),
        "5.1 and stereo": ([*surround, *downmix], ["1,2,3,4,5,6"]),
    }


def plan_streams(channels):
    """Return the streams of each mix, for mono PCM streams that carry `channels` after a line-up."""
    line_up = np.concatenate([0.125 * np.sin(np.arange(9 * RATE) * 2 * np.pi * 1000 / RATE), np.zeros(2 * RATE)])
    samples = np.float32([np.concatenate([line_up, channel]) for channel in channels])
    survey, step = ChannelSurvey(), round(BLOCK_SECONDS * RATE)
    for start in range(0, samples.shape[1], step):
        rows = enumerate(samples[:, None, start : start + step], 1)
        survey.add_window([AudioBlock(index, start / RATE, RATE, ("FC",), row) for index, row in rows])
    headers = [StreamHeader(index, ("FC",), RATE, is_lossless=True) for index in range(1, len(channels) + 1)]
    plan = plan_mixes(survey, headers, None)
    return [mix for number in range(1, len(channels) + 1) if (mix := format_mix_channels(plan, number))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    generator = np.random.default_rng(arguments.seed)
    paths_by_class = [sorted((arguments.directory / name).iterdir()) for name in ("speech", "music")]
    results_by_layout = {}
    for _ in range(TRIAL_COUNT):
        excerpts = [
            read_excerpt(path) for paths in paths_by_class for path in generator.choice(paths, 2, replace=False)
        ]
        for name, (channels, expected) in build_layouts(*excerpts).items():
            mixes = plan_streams(channels)
            results_by_layout.setdefault(name, Counter())["right" if mixes == expected else " | ".join(mixes)] += 1
    for name, results in results_by_layout.items():
        print(f"{name:24} {results.pop('right', 0):3} of {TRIAL_COUNT}  {dict(results) or ''}")


if __name__ == "__main__":
    main()
