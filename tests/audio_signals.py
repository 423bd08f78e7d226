"""Synthetic audio with known classes, as mono samples."""

import wave

import av
import numpy as np

from tests.conftest import PROJECT_ROOT

SAMPLE_RATE = 8000


def make_sine(seconds, frequency_hz=1000, peak_db=-18, sample_rate=SAMPLE_RATE, phase=0):
    times = np.arange(round(seconds * sample_rate)) / sample_rate
    return (10 ** (peak_db / 20) * np.sin(2 * np.pi * frequency_hz * times + phase)).astype(np.float32)


def make_noise(seconds, level_db):
    return np.random.default_rng(0).standard_normal(round(seconds * SAMPLE_RATE), np.float32) * 10 ** (level_db / 20)


def make_music(seconds, level_db=-24):
    """Return a sequence of decaying major chords, two a second."""
    times = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    chords = [
        sum(
            np.sin(2 * np.pi * 196 * 2 ** ((root + interval) / 12) * harmonic * times) / harmonic
            for interval in (0, 4, 7)
            for harmonic in range(1, 6)
        )
        * np.exp(-2 * times)
        for root in (0, 5, 7, 2, 9, 3)
    ]
    samples = np.resize(np.concatenate(chords), round(seconds * SAMPLE_RATE))
    return (samples * 10 ** (level_db / 20) / samples.std()).astype(np.float32)


def load_speech(level_db=-24):
    """Return 6 s of the commentary of samples/bulletin.mp4, without its pauses."""
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(PROJECT_ROOT / "samples" / "bulletin.mp4") as container:
        frames = [resampled for frame in container.decode(audio=0) for resampled in resampler.resample(frame)]
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    steps = samples[: len(samples) // 800 * 800].reshape(-1, 800)
    samples = np.resize(steps[steps.std(axis=1) > samples.std() / 5], 6 * SAMPLE_RATE)
    return samples * np.float32(10 ** (level_db / 20) / samples.std())


def make_programme():
    """Return 27 s: tone to 3 s, silence to 6 s, speech to 12 s, then music, with speech over it from 18 to 24 s."""
    music = make_music(15, -28)
    music[6 * SAMPLE_RATE : 12 * SAMPLE_RATE] += load_speech(-20)
    return np.concatenate([make_sine(3), np.zeros(3 * SAMPLE_RATE, np.float32), load_speech(), music])


PROGRAMME_RANGES = [("tone", 0, 3), ("silence", 3, 6), ("speech", 6, 12), ("music", 12, 27), ("speech", 18, 24)]


def write_wav(path, samples, sample_rate=SAMPLE_RATE):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sample_rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).round().astype("<i2").tobytes())
    return path
