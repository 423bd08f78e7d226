"""Measure `describe` on an hour of audio in each common format, and score its sections.

Run `python -m benchmarks.audio_recordings DIRECTORY`, where DIRECTORY has `speech/` and `music/` with excerpts of
30 seconds. The programme alternates items of speech and of music, so each change of class should start a section.
"""

import argparse
import random
import tempfile
from itertools import chain, cycle
from pathlib import Path

import av
import numpy as np

import mp7gen
from benchmarks.processes import measure_mp7gen

PROGRAMME_SECONDS = 3600
CODEC_BY_SUFFIX = {"wav": "pcm_s24le", "flac": "flac", "mp3": "libmp3lame", "m4a": "aac", "opus": "libopus"}
MAX_EXCERPTS_PER_ITEM = 8
RATE, TOLERANCE_SECONDS = 48000, 2


def write_programme(path, codec, directory):
    """Write the same stereo programme for any `codec`, and return the times at which its class changes."""
    generator, change_seconds, sample_count = random.Random(0), [], 0
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, RATE, layout="stereo")
        for class_name in cycle(("speech", "music")):
            excerpt_paths = sorted((directory / class_name).iterdir())
            for excerpt_path in generator.choices(excerpt_paths, k=generator.randint(1, MAX_EXCERPTS_PER_ITEM)):
                resampler = av.AudioResampler("fltp", "stereo", RATE)
                with av.open(str(excerpt_path)) as excerpt:
                    for frame in chain.from_iterable(map(resampler.resample, excerpt.decode(audio=0))):
                        block = av.AudioFrame.from_ndarray(frame.to_ndarray(), format="fltp", layout="stereo")
                        block.sample_rate, block.pts = RATE, sample_count
                        container.mux(stream.encode(block))
                        sample_count += block.samples
            if sample_count >= PROGRAMME_SECONDS * RATE:
                break
            change_seconds.append(sample_count / RATE)
        container.mux(stream.encode())
    return change_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    for suffix, codec in CODEC_BY_SUFFIX.items():
        with tempfile.TemporaryDirectory() as temporary_directory:
            path = Path(temporary_directory, f"programme.{suffix}")
            change_seconds = write_programme(path, codec, directory)
            measurement = measure_mp7gen("describe", path)
        description = mp7gen.read(measurement.output)
        section_starts = np.array([float(scene.span.start) for scene in description.scenes])
        found_count = sum(abs(section_starts - seconds).min() <= TOLERANCE_SECONDS for seconds in change_seconds)
        print(
            f"{suffix:5} {float(description.span.duration):.0f} s of audio in {measurement.seconds:.1f} s "
            f"({measurement.cpu_seconds:.1f} s of CPU), {measurement.peak_megabytes:.0f} MB; "
            f"{len(section_starts)} sections; class changes that start one: {found_count} of {len(change_seconds)}"
        )


if __name__ == "__main__":
    main()
