"""Decode the recordings for the audio classifier: python -m training.audio_corpus PACKAGES FOOTAGE CORPUS.npz

PACKAGES holds the unpacked Debian packages of PACKAGE_SOURCES, each in a directory of its name. A source is one piece
of music, one collection of speech, or one sound effect.
"""

import argparse
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import av
import numpy as np

from mp7gen.analysis.audio_levels import RESAMPLER_TAPS, SAMPLE_RATE

# (kind, package, a regular expression for the paths to use). The exclusions are tones, tunes and words.
PACKAGE_SOURCES = (
    ("music", "asterisk-moh-opsound-wav", ""),
    ("music", "colobot-common-sounds", "/music/"),
    ("music", "drascula-music", ""),
    ("music", "fretsonfire-songs-sectoid", "song.ogg"),
    ("music", "hyperrogue-music", "/music/hr3"),
    ("music", "lincity-ng-data", "/music/"),
    ("music", "singularity-music", ""),
    ("music", "wesnoth-1.16-music", "^(?!.*silence)"),
    *(
        ("speech", f"asterisk-core-sounds-{language}-wav", "/(vm|conf|demo|agent|queue)-(?!join|leave)[^/]*$")
        for language in ("en", "it", "ru")
    ),
    *(
        ("speech", f"fillets-ng-data-{language}", f"-{character}-[^/]*$")
        for language in ("cs", "nl")
        for character in "mv"
    ),
    ("speech", "fillets-ng-data-cs", "/(gods|linux|viking.)/"),
    *(
        ("speech", "tuxpaint-stamps-default", f"/(town|animals)/.*_desc_{language}.ogg")
        for language in ("be", "bg", "ca", "da", "el", "es", "fr", "ro", "ru")
    ),
    ("effects", "colobot-common-sounds", "/sounds/"),
    ("effects", "hyperrogue-music", "/sounds/(hit|splash|explosion|fire|st|.*gate|trap|seen|die)"),
    ("effects", "lincity-ng-data", "/sounds/(?!Market|School|Univ|Commune|Resid|Shanty|Health|Monument|Rocket[0-9])"),
    ("effects", "tuxpaint-stamps-default", "/(animals|household|vehicles|naturalforces)/(?!.*_desc)"),
    (
        "effects",
        "ufoai-sound",
        "/(aliens|ambience|doors|footsteps|impact|misc|ugv|weapons)/(?!disco|jingle|tv_n|radio)",
    ),
)
MAX_SECONDS_BY_KIND = {"music": 60, "speech": 150, "effects": 20}
# The other half of `audio/`, and all films, are held out for `benchmarks/audio_classes.py`.
FOOTAGE_SOURCES = (
    ("music", "audio/music/*[02468].opus"),
    ("speech", "audio/speech/*[02468].opus"),
    ("speech", "transcribed/*.opus"),
)


def decode_audio(file: Path | IO[bytes], max_seconds: float) -> np.ndarray:
    """Return the start of `file` as mono samples at SAMPLE_RATE, resampled as `describe` does."""
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, options={"filter_size": str(RESAMPLER_TAPS)})
    fifo = av.AudioFifo()
    with av.open(file) as container:
        for frame in container.decode(audio=0):
            frame.pts = None
            fifo.write(frame)
            if fifo.samples >= max_seconds * frame.sample_rate:
                break
    frames = resampler.resample(fifo.read()) if fifo.samples else []
    return np.concatenate([np.zeros(0, np.float32), *(frame.to_ndarray()[0] for frame in frames)])


def iter_package_files(directory: Path, pattern: str) -> Iterator[Path | IO[bytes]]:
    """Yield the audio files in `directory` and in its ZIP archives whose paths match `pattern`."""
    path_pattern = re.compile(pattern)
    for path in sorted(directory.rglob("*")):
        if path.suffix == ".pk3":
            with zipfile.ZipFile(path) as archive:
                names = (name for name in archive.namelist() if name.endswith((".ogg", ".wav")))
                yield from map(archive.open, filter(path_pattern.search, names))
        elif path.suffix in (".ogg", ".wav") and path.is_file() and path_pattern.search(path.as_posix()):
            yield path


def join_utterances(files: Iterator[Path | IO[bytes]], rng: np.random.Generator) -> np.ndarray:
    """Return one speaker's `files` at equal levels, with pauses between them."""
    parts, max_seconds = [np.zeros(0, np.float32)], MAX_SECONDS_BY_KIND["speech"]
    for file in files:
        samples = decode_audio(file, 20)
        if samples.any():
            parts += [samples * (0.05 / samples.std()), np.zeros(rng.integers(SAMPLE_RATE // 4), np.float32)]
        if sum(map(len, parts)) > max_seconds * SAMPLE_RATE:
            break
    return np.concatenate(parts)


def iter_sources(package_directory: Path, footage_directory: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield the kind, the origin and the samples of each source."""
    rng = np.random.default_rng(0)
    for kind, package, pattern in PACKAGE_SOURCES:
        files = iter_package_files(package_directory / package, pattern)
        if kind == "speech":
            yield kind, "packages", join_utterances(files, rng)
        else:
            yield from ((kind, "packages", decode_audio(file, MAX_SECONDS_BY_KIND[kind])) for file in files)
    for kind, pattern in FOOTAGE_SOURCES:
        for path in sorted(footage_directory.glob(pattern)):
            yield kind, "footage", decode_audio(path, MAX_SECONDS_BY_KIND[kind])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("packages", "footage", "corpus"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    arrays = {
        f"{kind} {origin} {index}": samples.astype(np.float16)
        for index, (kind, origin, samples) in enumerate(iter_sources(args.packages, args.footage))
        if np.abs(samples).max(initial=0) > 1e-3
    }
    np.savez(args.corpus, **arrays)
    for kind in MAX_SECONDS_BY_KIND:
        lengths = [len(samples) for name, samples in arrays.items() if name.startswith(kind)]
        print(f"{kind}: {len(lengths)} sources, {sum(lengths) / SAMPLE_RATE / 60:.0f} minutes")


if __name__ == "__main__":
    main()
