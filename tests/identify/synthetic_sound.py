"""Synthesise mono sound with distinct notes, and write it to files and stores."""

import wave
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np

import mp7gen
from mp7gen.fingerprint.audio.peak_picking import SAMPLE_RATE, compute_audio_fingerprint
from mp7gen.model import Description, Group, Media, Shot, Span
from tests.identify.synthetic_footage import FRAME_RATE, make_description


def make_programme(seed, seconds=20, *, speed=1.0, pitch=1.0):
    """Return random overlapping notes with harmonics. One seed gives the same notes at any `speed` and `pitch`."""
    rng = np.random.default_rng(seed)
    samples = np.zeros(round((seconds + 1) / speed * SAMPLE_RATE), np.float32)
    times = np.arange(round(0.3 / speed * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    envelope = times * speed / 0.03 * np.exp(-times * speed / 0.03)
    start_seconds = 0.0
    while (start_seconds := start_seconds + rng.uniform(0.02, 0.12)) < seconds:
        hertz = pitch * rng.uniform(150, 800) * np.arange(1, 5, dtype=np.float32)[:, None]
        note = rng.uniform(0.02, 0.2, 4) @ np.sin(2 * np.pi * hertz * times)
        samples[round(start_seconds / speed * SAMPLE_RATE) :][: len(times)] += note * envelope
    return samples[: round(seconds / speed * SAMPLE_RATE)]


def make_tone(seconds, *frequencies):
    times = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    return sum(0.12 * np.sin(2 * np.pi * hertz * times) for hertz in frequencies).astype(np.float32)


def make_noise(seconds, level_db, seed=0):
    noise = np.random.default_rng(seed).standard_normal(round(seconds * SAMPLE_RATE), np.float32)
    return noise * np.float32(10 ** (level_db / 20))


def slice_sound(samples, start_seconds, end_seconds):
    return samples[round(start_seconds * SAMPLE_RATE) : round(end_seconds * SAMPLE_RATE)]


def _convert_to_pcm(samples):
    return np.rint(samples.clip(-1, 1) * 32767).astype("<i2")


def write_wave(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(_convert_to_pcm(samples).tobytes())
    return path


def write_sound_film(path, frames, samples):
    """Write the grey `frames` and `samples` to a lossless Matroska file."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("ffv1", FRAME_RATE)
        video.cctx.height, video.cctx.width = frames[0].shape
        audio = container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono")
        sound = av.AudioFrame.from_ndarray(_convert_to_pcm(samples)[None], format="s16", layout="mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        for frame_index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="gray")
            frame.pts = frame_index
            container.mux(video.encode(frame))
        container.mux([*video.encode(), *audio.encode(sound), *audio.encode()])
    return path


def make_sound_description(name, samples, frames=None, **media):
    """Return a description with the audio fingerprint of `samples`. Without `frames`, it is of an audio recording."""
    if frames is None:
        span = Span(Fraction(0), Fraction(len(samples), SAMPLE_RATE))
        audio_media = Media(uri=name, frame_rate=Fraction(25), has_audio=True, is_audio_only=True, **media)
        description = Description(audio_media, span, (Group("scene-1", span, (Shot("shot-1", span),)),))
    else:
        description = make_description(name, frames, has_audio=True, **media)
    return replace(description, audio_fingerprint=compute_audio_fingerprint(samples).to_bytes())


def add_sound_to_store(store, name, samples, frames=None, **media):
    store.mkdir(exist_ok=True)
    mp7gen.write(make_sound_description(name, samples, frames, **media), store / f"{name}.xml")
