"""Time recognition, `edit`, `compare`, `clips` and store-wide commands, on one input and on one ten times its size.

    python benchmarks/tenfold.py ../shared/footage STORES WORK

Each is timed as a command, as a Python call and, if the server offers it, as an HTTP request. STORES is the directory
in which `big_store.py` has built 10 and 100 hours, and the other inputs are kept in WORK. The jobs that decode a video
need the `ffmpeg` program. All the jobs together take about half an hour on two cores.
"""

import argparse
import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import httpx2
import numpy as np
from big_store import generate_description, load_real_samples
from generated_audio import generate_audio_fingerprint, pack_peaks
from processes import measure_mp7gen
from server_load import run_server
from timings import make_looped_video, make_with_ffmpeg, measure_python_call, print_table_header, print_table_row

import mp7gen
from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME
from mp7gen.fingerprint.audio.peak_format import FRAME_SECONDS, AudioFingerprint
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint

SOURCE_VIDEO = "films/agent-327.mp4"
PROGRAMME_DESCRIPTION = "football-broadcast.mp4.xml"
SPEECH_MODEL = "openai/whisper-base"
SCALES = 1, 10
EXCERPT_START_SECONDS = 20
EXCERPT_SECONDS, RECORDING_SECONDS, DESCRIPTION_HOURS = 30, 360, 2  # At scale 1.
REMOVAL_INTERVAL_SECONDS, REMOVED_SECONDS = 600, 20  # The passages that the second version omits.


class BenchmarkCase(NamedTuple):
    """One operation, as a command line, a Python call and optionally a server request."""

    command_template: str
    call_template: str
    client_method: str | None = None  # the name of a `TimingClient` method


CASES = {
    **{
        name: BenchmarkCase(f"describe {{video}} --recognise {name}", f"describe('{{video}}', recognise='{name}')")
        for name in ("pictures", "writing")
    },
    "speech": BenchmarkCase(
        f"describe {{video}} --recognise speech --speech-model {SPEECH_MODEL}",
        f"describe('{{video}}', recognise='speech', speech_model='{SPEECH_MODEL}')",
    ),
    "recording": BenchmarkCase("describe {recording}", "describe('{recording}')"),
    "clips": BenchmarkCase("clips {film} -o {output}", "write_clips('{film}', '{output}')", "measure_clips"),
    "edit title": BenchmarkCase(
        "edit {a} title shot-9 Quay", "edit('{a}', 'title', 'shot-9', 'Quay')", "measure_title"
    ),
    "edit join": BenchmarkCase("edit {a} join shot-9", "edit('{a}', 'join', 'shot-9')", "measure_join"),
    "compare": BenchmarkCase("compare {a} {b}", "compare('{a}', '{b}')", "measure_compare"),
    "export pbcore": BenchmarkCase("export {a} --to pbcore", "export_as('{a}', 'pbcore')", "measure_export"),
    **{
        f"store {to}": BenchmarkCase(
            f"export --store {{store}} --to {to} -o {{output}}{suffix}",
            f"export_store('{{store}}', '{{output}}{suffix}', '{to}')",
        )
        for to, suffix in (("csv", ".csv"), ("ebucore", ""), ("iiif", ""))
    },
    "status": BenchmarkCase("status --store {store}", "status('{store}')"),
    "usage": BenchmarkCase("usage {programme} --store {store}", "usage('{programme}', '{store}')"),
    "duplicates": BenchmarkCase("duplicates --store {store}", "duplicates('{store}')"),
}


class TimingClient(httpx2.Client):
    """An HTTP client that times single requests, excluding those that a page would already have made."""

    def measure_request(self, method: str, path: str, **options) -> float:
        started = time.perf_counter()
        self.request(method, path, **options).raise_for_status()
        return time.perf_counter() - started

    def measure_edit(self, action: str, *values: str) -> float:
        revision = self.get("api/videos/a.xml").json()["revision"]
        return self.measure_request(
            "POST", "api/videos/a.xml/edits", json={"revision": revision, "action": action, "values": values}
        )

    def measure_title(self) -> float:
        return self.measure_edit("title", "shot-9", "Quay")

    def measure_join(self) -> float:
        return self.measure_edit("join", "shot-9")

    def measure_compare(self) -> float:
        return self.measure_request("GET", "api/compare?a=a.xml&b=b.xml")

    def measure_export(self) -> float:
        return self.measure_request("GET", "api/videos/a.xml/export?to=pbcore")

    def measure_clips(self) -> float:
        shots = self.get("api/videos/film.xml").json()["shots"]
        hits = [
            {"video": "film.xml", "segment": shot["id"], "start": shot["start"], "end": shot["end"]} for shot in shots
        ]
        return self.measure_request("POST", "api/downloads", json={"to": "clips", "hits": hits})


def write_two_versions(directory: Path, real_store: Path, hours: float) -> None:
    """Write a generated description as `a.xml`, and one whose fingerprints have passages removed as `b.xml`."""
    seed, seconds = 9000 + int(hours), int(hours * 3600)
    first_version = generate_description("a", real_store, seed, seconds)
    fingerprint = Fingerprint.from_bytes(first_version.fingerprint)
    remaining_samples = fingerprint.samples[
        np.arange(len(fingerprint)) // SAMPLE_RATE % REMOVAL_INTERVAL_SECONDS >= REMOVED_SECONDS
    ]
    second_version = generate_description("b", real_store, 1, len(remaining_samples) // SAMPLE_RATE)
    second_version = replace(second_version, fingerprint=Fingerprint(0, remaining_samples).to_bytes())
    first_audio = generate_audio_fingerprint(load_real_samples(real_store).audio_peaks, seconds, seed)
    peaks = AudioFingerprint.from_bytes(first_audio).unpack_peaks()
    interval_frames, removed_frames = (
        round(duration / FRAME_SECONDS) for duration in (REMOVAL_INTERVAL_SECONDS, REMOVED_SECONDS)
    )
    peaks = peaks[peaks.frames % interval_frames >= removed_frames]
    peaks = replace(peaks, frames=peaks.frames - removed_frames * (peaks.frames // interval_frames + 1))
    second_audio = pack_peaks(peaks, int(peaks.frames[-1]) + 1)
    for name, version, audio in (("a.xml", first_version, first_audio), ("b.xml", second_version, second_audio)):
        media = replace(version.media, has_audio=True)
        mp7gen.write(replace(version, media=media, audio_fingerprint=audio), directory / name)


def prepare_inputs(arguments: argparse.Namespace, scale: int, templates: str) -> dict[str, Path]:
    """Return the path of each input, after making those that the command `templates` use."""
    footage, stores, work_directory = arguments.footage, arguments.stores, arguments.work
    (originals := work_directory / f"times-{scale}").mkdir(parents=True, exist_ok=True)
    paths = {name: work_directory / "scratch" / f"{name}.xml" for name in ("a", "b", "film")}
    if "{video}" in templates or "{film}" in templates:
        excerpt_options = "-ss", EXCERPT_START_SECONDS, "-t", EXCERPT_SECONDS, "-i", footage / SOURCE_VIDEO
        excerpt = make_with_ffmpeg(work_directory / "film.mp4", *excerpt_options)
        paths["video"] = make_looped_video(excerpt, EXCERPT_SECONDS * scale)
        if not (originals / "film.xml").exists():
            measure_mp7gen("describe", paths["video"], "-o", originals / "film.xml")
    if "{recording}" in templates:
        recording_options = "-stream_loop", -1, "-i", footage / SOURCE_VIDEO, "-t", RECORDING_SECONDS * scale, "-vn"
        paths["recording"] = make_with_ffmpeg(work_directory / f"recording-{scale}.wav", *recording_options)
    if "{a}" in templates and not (originals / "b.xml").exists():
        # Use a separate process, because a command's peak memory starts from that of this one.
        with ProcessPoolExecutor(1) as executor:
            executor.submit(write_two_versions, originals, stores / "real", DESCRIPTION_HOURS * scale).result()
    store = stores / f"{arguments.store_hours * scale:g}h"
    return paths | {
        "store": store,
        "programme": stores / "real" / PROGRAMME_DESCRIPTION,
        "originals": originals,
        "output": work_directory / "output",
    }


def reset_inputs(input_paths: dict[str, Path]) -> dict[str, Path]:
    """Restore the editable files, delete earlier outputs and the duplicates cache, and return `input_paths`."""
    for directory in (input_paths["a"].parent, input_paths["output"]):
        shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(input_paths["originals"], input_paths["a"].parent)
    (input_paths["store"] / CACHE_DIRECTORY_NAME / "duplicates.json").unlink(missing_ok=True)
    return input_paths


def measure_server_request(client_method: str, input_paths: dict[str, Path], work_directory: Path) -> float:
    with (
        run_server(reset_inputs(input_paths)["a"].parent, work_directory) as url,
        TimingClient(base_url=url, timeout=3600) as client,
    ):
        client.get("api/videos")
        return getattr(client, client_method)()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("footage", "stores", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES, metavar="JOB")
    parser.add_argument("--store-hours", type=float, default=10, help="the size of the smaller store")
    arguments = parser.parse_args()
    templates = " ".join(CASES[name].command_template for name in arguments.only)
    inputs_by_scale = [prepare_inputs(arguments, scale, templates) for scale in SCALES]
    print_table_header("Job", "Command", "Python call", "Server", "Greatest ratio", "CPU utilization", "Peak MB")
    for name in arguments.only:
        case = CASES[name]
        small, large = (
            measure_mp7gen(
                *case.command_template.format(**reset_inputs(input_paths)).split(), stderr=subprocess.DEVNULL
            )
            for input_paths in inputs_by_scale
        )
        time_pairs = [
            [small.seconds, large.seconds],
            [
                measure_python_call(case.call_template.format(**reset_inputs(input_paths)))
                for input_paths in inputs_by_scale
            ],
        ]
        if case.client_method:
            time_pairs.append(
                [measure_server_request(case.client_method, paths, arguments.work) for paths in inputs_by_scale]
            )
        cells = [f"{small_seconds:.2f}, {large_seconds:.2f}" for small_seconds, large_seconds in time_pairs]
        if not case.client_method:
            cells.append("")
        ratio = max(large_seconds / small_seconds for small_seconds, large_seconds in time_pairs)
        print_table_row(
            name,
            *cells,
            f"{ratio:.1f}",
            f"{large.cpu_utilization:.0%}",
            f"{small.peak_megabytes:.0f}, {large.peak_megabytes:.0f}",
        )


if __name__ == "__main__":
    main()
