"""Time `serve` in Chromium, in a clone of a large store: page loads, and playback of a ProRes master.

    python benchmarks/serve_scale.py STORES/1000h WORK

The master (about 1 GB) is kept in WORK for the next run. The last line printed is the metrics as JSON.
"""

import argparse
import json
import random
import shutil
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import median

import av
import numpy as np
from playwright.sync_api import sync_playwright
from report_scale import CHROMIUM_ARGUMENTS, TOUR_VIDEO
from server_load import EDITED_DESCRIPTION, SEARCH_QUERIES, add_editable_description, run_server
from stores import clone_store

import mp7gen
from mp7gen.filesystem.uris import build_media_uri

MASTER_SECONDS, MASTER_WIDTH, MASTER_HEIGHT = 60, 1920, 1080
PAGE_LOAD_COUNT, SEEK_COUNT = 5, 3
MASTER_DESCRIPTION = "serve-benchmark-master.xml"
# Returns the seconds from the start of navigation until every image in the viewport is loaded and painted.
PAGE_LOAD_SCRIPT = """async () => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const isInView = (each) => each.checkVisibility({ contentVisibilityAuto: true }) && each.y < innerHeight;
    do await painted(); while ([...document.images].some((each) => isInView(each) && !each.complete));
    return performance.now() / 1000;
}"""
# Returns the start-up delay after a seek, and the time stalled during the next 4 s. Start-up is timed until 0.2 s has
# played, minus that 0.2 s.
PLAYBACK_SCRIPT = """async (seconds) => {
    const { player } = document.querySelector('.player');
    const reach = async (time) => { while (player.currentSeconds < time) await new Promise(requestAnimationFrame); };
    const asked = performance.now();
    player.showSource(player.source, seconds, player.source.end);
    await reach(seconds + 0.2);
    const started = performance.now();
    await reach(seconds + 4.2);
    player.pause();
    return [(started - asked) / 1000 - 0.2, (performance.now() - started) / 1000 - 4];
}"""


def write_prores_master(path: Path) -> None:
    """Write 1080p25 ProRes 422 HQ with PCM audio: two seconds of tour.mp4, repeated. Added grain fills the bit rate."""
    temporary_path, rng = path.with_suffix(".part"), np.random.default_rng(1)
    with av.open(str(TOUR_VIDEO)) as tour, av.open(str(temporary_path), "w", format="mov") as file:
        size = {"width": MASTER_WIDTH, "height": MASTER_HEIGHT}
        video = file.add_stream("prores_ks", 25, {"profile": "hq"}, **size, pix_fmt="yuv422p10le")
        audio = file.add_stream("pcm_s24le", 48000, layout="stereo")
        packets = []
        for frame_index, frame in zip(range(500), tour.decode(video=0), strict=False):
            if frame_index % 10 == 0:
                rgb = frame.to_ndarray(**size, format="rgb24") + rng.normal(0, 4, (MASTER_HEIGHT, MASTER_WIDTH, 1))
                packets += map(bytes, video.encode(av.VideoFrame.from_ndarray(rgb.clip(0, 255).astype(np.uint8))))
        for frame_index in range(25 * MASTER_SECONDS):
            packet = av.Packet(packets[frame_index % len(packets)])
            packet.stream, packet.time_base, packet.is_keyframe = video, Fraction(1, 25), True
            packet.pts, packet.dts, packet.duration = frame_index, frame_index, 1
            audio_frame = av.AudioFrame.from_ndarray(
                rng.normal(0, 0.05, (2, 1920)).astype(np.float32), "fltp", "stereo"
            )
            audio_frame.sample_rate, audio_frame.pts = 48000, 1920 * frame_index
            file.mux([packet, *audio.encode(audio_frame)])
    temporary_path.rename(path)


def add_master_description(store: Path, work_directory: Path) -> None:
    master, description_path = work_directory / "master.mov", work_directory / "master.xml"
    if not master.exists():
        write_prores_master(master)
    if not description_path.exists():
        mp7gen.write(mp7gen.describe(master), description_path)
    description = mp7gen.read(description_path)
    media = replace(description.media, uri=build_media_uri(master, description=store / MASTER_DESCRIPTION))
    mp7gen.write(replace(description, media=media), store / MASTER_DESCRIPTION)


def summarize_times(times) -> dict[str, float]:
    return {"median": round(median(times), 2), "longest": round(max(times), 2)}


def measure_page_load(tab, url: str) -> dict[str, float]:
    times = []
    for _ in range(PAGE_LOAD_COUNT):
        tab.goto("about:blank")
        tab.goto(url, wait_until="domcontentloaded")
        times.append(tab.evaluate(PAGE_LOAD_SCRIPT))
    print(url, summarize_times(times), file=sys.stderr)
    return summarize_times(times)


def measure_server(store: Path, work_directory: Path) -> dict[str, object]:
    shot_count = len(add_editable_description(store).shots)
    add_master_description(store, work_directory)
    with run_server(store, work_directory) as url, sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_ARGUMENTS).new_page()
        tab.set_viewport_size({"width": 1440, "height": 900})
        tab.goto(f"{url}search")
        metrics = {"library": measure_page_load(tab, url)}
        metrics |= {query: measure_page_load(tab, f"{url}search?{query}") for query in SEARCH_QUERIES}
        metrics[f"a video of {shot_count} shots"] = measure_page_load(tab, f"{url}watch?video={EDITED_DESCRIPTION}")
        tab.goto(f"{url}watch?video={MASTER_DESCRIPTION}")
        tab.wait_for_function("() => document.querySelector('.player').player.isOpen")
        # Space the seeks so that none lands on a fragment that is already encoded.
        seek_times = random.Random(1).sample(range(4, MASTER_SECONDS - 6, 18), SEEK_COUNT)
        starts, stalls = zip(
            *(tab.evaluate(PLAYBACK_SCRIPT, seek_seconds + 0.6) for seek_seconds in seek_times), strict=True
        )
        metrics |= {"prores_start": summarize_times(starts), "prores_stall_in_4_s": summarize_times(stalls)}
        return metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    with clone_store(arguments.store.resolve()) as store:
        print(json.dumps(measure_server(store, arguments.work.resolve())))


if __name__ == "__main__":
    main()
