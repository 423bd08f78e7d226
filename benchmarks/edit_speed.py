"""Time single edits of a two-hour film, as a command and in the server.

    python benchmarks/edit_speed.py REAL WORK

REAL is a directory of descriptions of real videos, such as STORES/real of `big_store.py`. The film's 2,000 shots are
sampled from them, and it gets a transcript with word times and an audio track. It is kept in WORK. Each figure is the
median of three edits, in seconds. The film is timed as mp7gen wrote it, and with an archive's own XML added to it. It
takes about two minutes.
"""

import argparse
import re
import shutil
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import median

import httpx2
import numpy as np
from big_store import generate_description
from generated_tracks import CATALOGUE_WORDS
from processes import measure_mp7gen
from server_load import run_server
from timings import print_table_header, print_table_row

import mp7gen
from mp7gen.editing.merge.derived_parts import update_derived_parts
from mp7gen.model import AudioClass, Cue, Span, Track, TrackKind, Word
from mp7gen.model.baseline import build_baseline, record_cue_digests

FILM_SECONDS, LINE_SECONDS, AUDIO_CUE_SECONDS = 7200, 5, 12
WORDS_PER_LINE, WORD_MS = 10, 400
EDITS = {
    "title": [(f"shot-{number}", "Quay") for number in (100, 200, 300)],
    "join": [(f"shot-{number}",) for number in (400, 500, 600)],
    "split": [(str(seconds),) for seconds in (3000.4, 4000.4, 5000.4)],
    "text": [(f"speech.cue-{number}", "The boats come in") for number in (100, 200, 300)],
}


def generate_tracks() -> tuple[Track, ...]:
    rng, lines, audio_cues = np.random.default_rng(0), [], []
    for number, start in enumerate(range(0, FILM_SECONDS, LINE_SECONDS), 1):
        texts = rng.choice(CATALOGUE_WORDS, WORDS_PER_LINE).tolist()
        words = tuple(Word(text, index * WORD_MS, (index + 1) * WORD_MS) for index, text in enumerate(texts))
        span = Span(Fraction(start), start + Fraction(WORDS_PER_LINE * WORD_MS, 1000))
        lines.append(Cue(f"speech.cue-{number}", span, " ".join(texts), 0.9, words=words))
    for number, start in enumerate(range(0, FILM_SECONDS, AUDIO_CUE_SECONDS), 1):
        span = Span(Fraction(start), Fraction(start + AUDIO_CUE_SECONDS))
        audio_cues.append(Cue(f"audio.cue-{number}", span, AudioClass.SPEECH if number % 2 else AudioClass.MUSIC, 0.9))
    return tuple(
        record_cue_digests(Track(str(kind), kind, tuple(cues), language, "generated", (("model", "generated"),)))
        for kind, cues, language in ((TrackKind.SPEECH, lines, "en"), (TrackKind.AUDIO, audio_cues, None))
    )


def write_film(path: Path, real_directory: Path) -> None:
    film = generate_description(path.stem, real_directory, 9002, FILM_SECONDS)
    film = replace(film, tracks=generate_tracks(), baseline=build_baseline(film))
    mp7gen.write(update_derived_parts(film), path)


def add_unknown_xml(xml: bytes) -> bytes:
    """Return `xml` with a comment, and an element of another namespace in every hundredth shot."""
    xml = xml.replace(b"<Mpeg7 ", b'<!-- Catalogued -->\n<Mpeg7 xmlns:archive="urn:x-archive" ', 1)
    return re.sub(rb'<VideoSegment id="shot-\d+00">', rb"\g<0><archive:Barcode>7</archive:Barcode>", xml)


def measure_commands(path: Path) -> dict[str, tuple[float, float]]:
    """Return the median wall-clock and CPU seconds of each action."""
    seconds_by_action = {}
    for action, value_lists in EDITS.items():
        runs = [measure_mp7gen("edit", path, action, *values) for values in value_lists]
        seconds_by_action[action] = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
    return seconds_by_action


def measure_requests(path: Path, work_directory: Path) -> dict[str, list[float]]:
    """Return the seconds of each request, by action. The video's page is loaded first, as a browser would."""
    seconds_by_action = {action: [] for action in EDITS}
    with run_server(path.parent, work_directory) as url, httpx2.Client(base_url=url, timeout=60) as client:
        revision = client.get(f"api/videos/{path.name}").json()["revision"]
        for action, value_lists in EDITS.items():
            for values in value_lists:
                started = time.perf_counter()
                request = {"revision": revision, "action": action, "values": values}
                response = client.post(f"api/videos/{path.name}/edits", json=request).raise_for_status()
                seconds_by_action[action].append(time.perf_counter() - started)
                revision = response.json()["revision"]
    return seconds_by_action


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("real", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    original, path = arguments.work / "film.xml", arguments.work / "store" / "film.xml"
    arguments.work.mkdir(parents=True, exist_ok=True)
    if not original.exists():
        write_film(original, arguments.real)
    plain_xml = original.read_bytes()
    for label, xml in ("As written", plain_xml), ("With unknown XML", add_unknown_xml(plain_xml)):
        shutil.rmtree(path.parent, ignore_errors=True)
        path.parent.mkdir()
        path.write_bytes(xml)
        request_seconds = measure_requests(path, arguments.work)
        path.write_bytes(xml)
        command_seconds = measure_commands(path)
        print(f"{label}: {len(xml) / 1e6:.1f} MB; the server's first edit: {request_seconds['title'][0]:.2f} s")
        print_table_header("Edit", "Command", "Command, CPU", "Server")
        for action in EDITS:
            print_table_row(action, *command_seconds[action], median(request_seconds[action]))


if __name__ == "__main__":
    main()
