"""Generate labelled mixtures for the audio classifier: python -m training.audio_mixtures CORPUS.npz EXAMPLES.npz

Each mixture has independent layers of speech, music, effects and noise, and passes through a simulated room and an old
recording chain. Only the layers' own levels determine the labels.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from mp7gen.analysis.audio import class_features
from mp7gen.analysis.audio.class_features import STEP_SAMPLES
from mp7gen.analysis.audio_levels import SAMPLE_RATE

MIXTURE_STEPS = 128  # 16.4 s
MIXTURE_SAMPLES = MIXTURE_STEPS * STEP_SAMPLES
UNCLEAR = -1  # The label of a step that the loss ignores.
SPEECH_PAUSE_STEPS = 5  # A pause up to this long is labelled as speech.
FOOTAGE_FRACTION = {"speech": 0.55, "music": 0.45, "effects": 0}  # Broadcasts and songs are few, but the most typical.
_FREQUENCIES_HZ = np.maximum(np.fft.rfftfreq(MIXTURE_SAMPLES, 1 / SAMPLE_RATE), 10).astype(np.float32)
_SAMPLE_INDICES = np.arange(MIXTURE_SAMPLES, dtype=np.float32)


def normalize_level(samples: np.ndarray, level_db: float = 0) -> np.ndarray:
    return samples * np.float32(10 ** (level_db / 20) / (samples.std() + 1e-9))


def interpolate(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate linearly. This is several times faster than `np.interp`."""
    indices = positions.astype(np.intp)
    before, after = values.take(indices, mode="clip"), values.take(indices + 1, mode="clip")
    return before + (after - before) * (positions - np.trunc(positions))


def measure_step_levels(samples: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.square(samples).reshape(-1, STEP_SAMPLES).mean(axis=1) + 1e-12)


def apply_morphology(mask: np.ndarray, operation: int, step_count: int) -> np.ndarray:
    kernel = np.ones((step_count, 1), np.uint8)
    return cv2.morphologyEx(mask.astype(np.uint8)[:, None], operation, kernel)[:, 0] > 0


class MixtureGenerator:
    """Draws random mixtures from the sources in a corpus."""

    def __init__(self, corpus_path: Path, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.sources = defaultdict(list)
        with np.load(corpus_path) as corpus:
            for name, samples in corpus.items():
                kind, origin, _ = name.split()
                self.sources[kind, origin].append(samples.astype(np.float32))
        self.white_noise = self.rng.standard_normal(8 * MIXTURE_SAMPLES, np.float32)

    def draw_source(self, kind: str, max_speed_factor: float) -> np.ndarray:
        """Return at most a mixture's length of a random source, at a random speed."""
        origin = "footage" if self.rng.random() < FOOTAGE_FRACTION[kind] else "packages"
        sources = self.sources[kind, origin] or self.sources[kind, "packages"]
        samples, speed = sources[self.rng.integers(len(sources))], max_speed_factor ** self.rng.uniform(-1, 1)
        excerpt = samples[self.rng.integers(max(len(samples) - int(MIXTURE_SAMPLES * speed), 1)) :]
        return normalize_level(interpolate(excerpt, _SAMPLE_INDICES[: int(len(excerpt) / speed)] * np.float32(speed)))

    def draw_gate(self) -> np.ndarray:
        """Return a gain for each sample: 1 throughout, or 1 within one range of steps."""
        gate = np.ones(MIXTURE_STEPS, np.float32)
        if self.rng.random() < 0.45:
            step_count = self.rng.integers(6, MIXTURE_STEPS - 20)
            gate = np.roll(gate * (np.arange(MIXTURE_STEPS) < step_count), self.rng.integers(MIXTURE_STEPS))
        return gate.repeat(STEP_SAMPLES)

    def draw_white_noise(self) -> np.ndarray:
        return self.white_noise[self.rng.integers(7 * MIXTURE_SAMPLES) :][:MIXTURE_SAMPLES]

    def draw_curve(self, point_count: int, sample_count: int) -> np.ndarray:
        """Return a piecewise linear curve through `point_count` normally distributed values."""
        positions = _SAMPLE_INDICES[:sample_count] * np.float32((point_count - 1) / sample_count)
        return interpolate(self.rng.standard_normal(point_count, np.float32), positions)

    def draw_effects(self) -> np.ndarray:
        samples = np.zeros(MIXTURE_SAMPLES, np.float32)
        for _ in range(self.rng.integers(1, 10)):
            effect = self.draw_source("effects", 1.6) * np.float32(10 ** self.rng.uniform(-0.8, 0))
            if self.rng.random() < 0.15:
                effect = np.resize(effect, MIXTURE_SAMPLES)
            start = self.rng.integers(MIXTURE_SAMPLES - len(effect) + 1)
            samples[start : start + len(effect)] += effect
        return normalize_level(samples)

    def draw_noise(self) -> np.ndarray:
        """Return hiss or wind, sometimes with mains hum or crackle."""
        gains = _FREQUENCIES_HZ ** np.float32(self.rng.uniform(-1, 0.1))
        noise = normalize_level(np.fft.irfft(np.fft.rfft(self.draw_white_noise()) * gains))
        if self.rng.random() < 0.3:
            noise *= np.exp(0.6 * self.draw_curve(self.rng.integers(4, 60), MIXTURE_SAMPLES))
        if self.rng.random() < 0.35:
            period_samples = SAMPLE_RATE // self.rng.choice([24, 50, 60, 96, 100, 120])
            waveform = self.rng.standard_normal(period_samples, np.float32)
            waveform = waveform.cumsum() - np.linspace(0, waveform.sum(), period_samples, dtype=np.float32)
            noise += np.tile(normalize_level(waveform - waveform.mean(), self.rng.uniform(-10, 15)), 2048)[: len(noise)]
        if self.rng.random() < 0.25:
            click_count = self.rng.integers(10, 400)
            noise[self.rng.integers(MIXTURE_SAMPLES, size=click_count)] += self.rng.laplace(0, 10, click_count)
        return normalize_level(noise)

    def filter_randomly(self, samples: np.ndarray) -> np.ndarray:
        """Apply a random equalisation, and sometimes a band limit or reverberation."""
        gains = np.exp(0.45 * self.draw_curve(8, len(_FREQUENCIES_HZ)))
        if self.rng.random() < 0.4:
            gains /= 1 + np.square(np.square(np.float32(self.rng.uniform(60, 350)) / _FREQUENCIES_HZ))
            gains /= 1 + np.square(np.square(_FREQUENCIES_HZ / np.float32(self.rng.uniform(2200, 5000))))
        spectrum = np.fft.rfft(samples) * gains
        if self.rng.random() < 0.3:
            decay_samples = self.rng.uniform(0.15, 1.0) * SAMPLE_RATE / 6.9
            response = self.draw_white_noise()[:SAMPLE_RATE] * np.exp(-_SAMPLE_INDICES[:SAMPLE_RATE] / decay_samples)
            response[0] += np.linalg.norm(response) * 10 ** self.rng.uniform(-0.2, 0.7)
            spectrum *= np.fft.rfft(response.astype(np.float32), MIXTURE_SAMPLES)
        return normalize_level(np.fft.irfft(spectrum))

    def add_breathiness(self, speech: np.ndarray) -> np.ndarray:
        """Mix `speech` with a whisper: itself with random phases in windows too short to resolve its pitch."""
        window = np.sin(np.pi * (_SAMPLE_INDICES[:64] + 0.5) / 64)
        whisper = np.zeros_like(speech)
        for offset in (0, 32):
            spectra = np.fft.rfft(np.roll(speech, offset).reshape(-1, 64) * window)
            noise_spectra = np.fft.rfft(self.draw_white_noise().reshape(-1, 64)) / 8
            whisper += np.roll(np.fft.irfft(np.abs(spectra) * noise_spectra) * window, -offset).ravel()
        angle = self.rng.uniform(0.6, np.pi / 2)
        return speech * np.float32(np.cos(angle)) + whisper * np.float32(1.4 * np.sin(angle))

    def draw_layer(self, kind: str, max_speed_factor: float, probability: float, level_db: float) -> np.ndarray:
        layer = np.zeros(MIXTURE_SAMPLES, np.float32)
        if self.rng.random() < probability:
            samples = self.draw_source(kind, max_speed_factor)
            layer[: len(samples)] = samples * np.float32(10 ** (level_db / 20))
        return layer * self.draw_gate()

    def generate_mixture(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples of a mixture, and each step's labels for speech and music: 0, 1 or UNCLEAR."""
        rng = self.rng
        speech = self.draw_layer("speech", 1.25, 0.55, 0)
        if speech.any() and rng.random() < 0.15:
            speech = self.add_breathiness(speech)
        music_level_db = rng.uniform(-20, 2) if speech.any() else 0
        music = self.draw_layer("music", 1.35, 0.5, music_level_db)
        if speech.any() and rng.random() < 0.25:  # A cut between speech and music.
            is_speech = rng.integers(20, MIXTURE_STEPS - 20) * STEP_SAMPLES > _SAMPLE_INDICES
            is_speech ^= rng.random() < 0.5
            speech, music = speech * is_speech, self.draw_layer("music", 1.35, 1, rng.uniform(-12, 12)) * ~is_speech
        has_programme = speech.any() or music.any()
        background = self.draw_noise() * np.float32(10 ** (rng.uniform(-55, -10) / 20))
        if rng.random() < (0.35 if has_programme else 0.85):
            background += self.draw_effects() * np.float32(10 ** (rng.uniform(-24, -2) / 20))
        labels = np.stack([label_speech(speech, music + background), label_music(music, speech, background)], axis=1)
        samples = self.filter_randomly(speech + music + background)
        if rng.random() < 0.2:  # Saturation.
            samples = np.tanh(samples * np.float32(rng.uniform(0.2, 1)))
        if rng.random() < 0.25:  # Wow and flutter.
            offsets = self.draw_curve(rng.integers(20, 120), MIXTURE_SAMPLES) * np.float32(rng.uniform(0, 3))
            samples = interpolate(samples, _SAMPLE_INDICES + offsets)
        return normalize_level(samples, rng.uniform(-48, -14)), labels


def label_speech(speech: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Label the steps with a voice and the short pauses between them. Speech far below `other` audio is unclear."""
    levels = measure_step_levels(speech)
    is_speech = apply_morphology(levels > -16, cv2.MORPH_CLOSE, SPEECH_PAUSE_STEPS + 2)
    is_audible = apply_morphology(levels > measure_step_levels(other) - 3, cv2.MORPH_DILATE, 9)
    is_near_speech = apply_morphology(is_speech, cv2.MORPH_DILATE, 3)
    return np.where(is_speech & is_audible, 1, np.where(is_near_speech, UNCLEAR, 0))


def label_music(music: np.ndarray, speech: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Label the steps with music. Music that the other layers mask, or that has faded, is unclear."""
    levels = measure_step_levels(music)
    masking_levels = np.maximum(measure_step_levels(background) - 3, measure_step_levels(speech) - 15)
    is_audible = apply_morphology(levels > np.maximum(masking_levels, levels.max() - 30), cv2.MORPH_CLOSE, 9)
    return np.where(levels < -100, 0, np.where(is_audible, 1, UNCLEAR))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--mixtures", type=int, default=9000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    generator, features, labels = MixtureGenerator(args.corpus, args.seed), [], []
    for _ in range(args.mixtures):
        samples, mixture_labels = generator.generate_mixture()
        long_powers = class_features.compute_power_spectra(samples, class_features.LONG_WINDOW_SAMPLES, 1)
        features.append(class_features.compute_features(samples, long_powers).astype(np.float16))
        labels.append(mixture_labels.astype(np.int8))
    np.savez(args.examples, features=features, labels=labels)


if __name__ == "__main__":
    main()
