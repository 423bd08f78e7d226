"""Score the audio classes on audio that the classifier was not trained on.

    python benchmarks/audio_classes.py FOOTAGE

It joins the held-out excerpts of FOOTAGE/audio into programmes with silence and line-up tone, in three conditions, and
prints each class's F1 over 0.1 s frames. It also compares the speech in FOOTAGE/films with the films' subtitle times,
and prints the CPU time of the classifier and of the loudness meter.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

import mp7gen
from mp7gen.analysis.audio.block_feed import SAMPLE_RATE, BlockFeed
from mp7gen.analysis.audio.class_ranges import find_class_ranges
from mp7gen.analysis.audio.classifier import AudioClassifier
from mp7gen.analysis.audio.loudness_meter import LoudnessMeter
from mp7gen.analysis.audio_levels import RESAMPLER_TAPS
from mp7gen.model import AudioClass, TrackKind
from mp7gen.video.audio_demuxer import AudioDemuxer
from mp7gen.video.streams.audio_reader import AudioReader

HELD_OUT_PATTERN = "*[13579].opus"  # training/audio_corpus.py uses the even numbers.
PROGRAMME_COUNT = 12
TIMING_SECONDS = 600
FRAMES_PER_SECOND = 10
COLLAR_FRAMES = 5  # Not scored on either side of a true boundary.
CONDITIONS = ("clean", "optical", "voice-over")
MUSIC_UNDER_VOICE_DB = -12


def decode_audio(path: Path) -> np.ndarray:
    """Return the samples that `describe` would classify."""
    blocks = []
    with AudioDemuxer(path) as demuxer:
        reader = AudioReader(demuxer)
        reader.add_listener(SAMPLE_RATE, lambda _, samples: blocks.append(samples), filter_taps=RESAMPLER_TAPS)
        for _ in demuxer.iter_packet_times():
            pass
        reader.flush()
    return np.concatenate(blocks)


def set_level(samples: np.ndarray, level_db: float) -> np.ndarray:
    return samples * (10 ** (level_db / 20) / samples.std())


def degrade_optically(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Limit `samples` to 200-3000 Hz, and add saturation, hum, and hiss at -48 dBFS."""
    frequencies_hz = np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE) + 1
    gains = 1 / (1 + (200 / frequencies_hz) ** 4) / (1 + (frequencies_hz / 3000) ** 8)
    saturated = np.tanh(3 * np.fft.irfft(np.fft.rfft(samples) * gains)) / 3
    hum = np.arange(len(samples)) * 60 / SAMPLE_RATE % 1 - 0.5
    return saturated + set_level(hum, -52) + set_level(rng.standard_normal(len(samples)), -48)


def make_programme(excerpts: dict, condition: str, rng: np.random.Generator) -> tuple[np.ndarray, list[set | None]]:
    """Return the samples of a programme, and the classes of each frame, or None for a frame that is not scored."""

    def draw_excerpt(kind: str, sample_count: int, level_db: float) -> np.ndarray:
        samples = excerpts[kind][rng.integers(len(excerpts[kind]))]
        return set_level(samples[rng.integers(len(samples) - sample_count) :][:sample_count], level_db)

    parts, frame_classes = [], []
    for kind in rng.permutation(["speech"] * 5 + ["music"] * 5 + ["silence", "tone"]):
        seconds, level_db, classes = int(rng.integers(5, 20)), rng.uniform(-28, -18), {str(kind)}
        times = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
        if kind in excerpts:
            samples = draw_excerpt(kind, len(times), level_db)
        else:
            samples = 0.125 * np.sin(2 * np.pi * rng.choice([400, 1000]) * times) * (kind == "tone")
        if kind == "speech" and condition == "voice-over" and rng.random() < 0.5:
            samples = samples + draw_excerpt("music", len(times), level_db + MUSIC_UNDER_VOICE_DB)
            classes.add("music")
        parts.append(samples + set_level(rng.standard_normal(len(times)), -63))
        collar = [None] * COLLAR_FRAMES
        frame_classes += collar + [classes] * (seconds * FRAMES_PER_SECOND - 2 * COLLAR_FRAMES) + collar
    samples = np.concatenate(parts)
    return (degrade_optically(samples, rng) if condition == "optical" else samples).astype(np.float32), frame_classes


def classify_samples(samples: np.ndarray) -> list:
    classifier = AudioClassifier()
    feed = BlockFeed(classifier.add_block)
    feed.add_samples(0, samples)
    feed.flush()
    return find_class_ranges(classifier.collect_steps(), np.zeros(0), np.zeros(0))


def build_frame_mask(time_ranges, frame_count: int) -> np.ndarray:
    mask = np.zeros(frame_count, bool)
    for start, end in time_ranges:
        mask[max(round(start * FRAMES_PER_SECOND), 0) : round(end * FRAMES_PER_SECOND)] = True
    return mask


def score_programmes(footage_directory: Path, conditions=CONDITIONS) -> dict[str, dict[str, float]]:
    """Return the F1 of each class, and their mean, in each condition."""
    excerpts = {
        kind: [decode_audio(path) for path in sorted((footage_directory / "audio" / kind).glob(HELD_OUT_PATTERN))]
        for kind in ("speech", "music")
    }
    scores = {}
    for condition in conditions:
        rng, counts = np.random.default_rng(0), np.zeros((len(AudioClass), 2))
        for _ in range(PROGRAMME_COUNT):
            samples, frame_classes = make_programme(excerpts, condition, rng)
            ranges = classify_samples(samples)
            is_scored = np.array([classes is not None for classes in frame_classes])
            for class_counts, audio_class in zip(counts, AudioClass, strict=True):
                expected = np.array([audio_class in (classes or ()) for classes in frame_classes])
                time_ranges = ((span.start, span.end_exclusive) for span, kind in ranges if kind is audio_class)
                actual = build_frame_mask(time_ranges, len(expected)) & is_scored
                class_counts += 2 * (expected & actual).sum(), expected.sum() + actual.sum()
        f1_scores = counts[:, 0] / counts[:, 1]
        names = [*map(str, AudioClass), "mean"]
        scores[condition] = dict(zip(names, np.append(f1_scores, f1_scores.mean()).round(3).tolist(), strict=True))
    return scores


def score_film_speech(path: Path, subtitles: list) -> dict[str, float]:
    """Return the fraction of the subtitles' time that is speech, and of the speech that is within 1 s of a subtitle."""
    description = mp7gen.describe(path)
    frame_count = round(description.span.end_exclusive * FRAMES_PER_SECOND)
    cues = [cue for track in description.tracks if track.kind is TrackKind.AUDIO for cue in track.cues]
    speech_ranges = ((cue.span.start, cue.span.end_exclusive) for cue in cues if cue.text == AudioClass.SPEECH)
    actual = build_frame_mask(speech_ranges, frame_count)
    expected = build_frame_mask(((start, end) for start, end, _ in subtitles), frame_count)
    tolerated = build_frame_mask(((start - 1, end + 1) for start, end, _ in subtitles), frame_count)
    return {"recall": round(float(actual[expected].mean()), 3), "precision": round(float(tolerated[actual].mean()), 3)}


def measure_cpu_seconds_per_hour() -> dict[str, float]:
    """Time the classifier, and the loudness meter on 48 kHz stereo."""
    block = np.random.default_rng(0).standard_normal((2, 4 * 48000), np.float32) / 10
    start_time = time.process_time()
    classify_samples(np.resize(block, TIMING_SECONDS * SAMPLE_RATE))
    middle_time, meter = time.process_time(), LoudnessMeter()
    for start_seconds in range(0, TIMING_SECONDS, 4):
        meter.add_samples(start_seconds, 48000, ("FL", "FR"), block)
    meter.compute_loudness()
    seconds = {"classes": middle_time - start_time, "loudness": time.process_time() - middle_time}
    return {name: round(value * 3600 / TIMING_SECONDS, 1) for name, value in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    footage_directory = parser.parse_args().footage
    for condition, scores in score_programmes(footage_directory).items():
        print(condition, json.dumps(scores), flush=True)
    for truth_path in sorted(footage_directory.glob("films/*.truth.json")):
        if subtitles := json.loads(truth_path.read_text(encoding="utf-8")).get("speech"):
            path = truth_path.with_name(truth_path.name.removesuffix(".truth.json"))
            print(path.name, json.dumps(score_film_speech(path, subtitles)), flush=True)
    print("CPU seconds per hour", json.dumps(measure_cpu_seconds_per_hour()))


if __name__ == "__main__":
    main()
