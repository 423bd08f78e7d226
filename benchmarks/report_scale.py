"""Time `report` and `keyframes` against `describe` on a long video, and time loading the page in Chromium.

The long video is one video repeated without re-encoding. The last line printed is the metrics as JSON.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import av
from playwright.sync_api import sync_playwright
from processes import measure_mp7gen

import mp7gen

TOUR_VIDEO = Path(__file__).parent.parent / "samples" / "tour.mp4"
CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
]
WAIT_FOR_PAINT_SCRIPT = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write_repeated_video(video: Path, long_video: Path, seconds: float) -> None:
    temporary_path = long_video.with_suffix(".part")
    with av.open(str(video)) as source, av.open(str(temporary_path), "w", format="mp4") as target:
        source_stream = source.streams.video[0]
        stream = target.add_stream_from_template(source_stream)
        packets = [
            (bytes(packet), packet.pts, packet.dts, packet.duration, packet.is_keyframe)
            for packet in source.demux(source_stream)
            if packet.size
        ]
        period = max(pts + duration for _, pts, _, duration, _ in packets) - min(pts for _, pts, *_ in packets)
        for offset in range(0, round(seconds / source_stream.time_base), period):
            for data, pts, dts, duration, is_keyframe in packets:
                if (dts + offset) * source_stream.time_base >= seconds:
                    break
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, source_stream.time_base, is_keyframe
                packet.pts, packet.dts, packet.duration = pts + offset, dts + offset, duration
                target.mux(packet)
    temporary_path.rename(long_video)


def measure_command_times(*arguments: str | Path) -> dict[str, float]:
    run = measure_mp7gen(*arguments)
    return {"seconds": round(run.seconds, 2), "cpu_seconds": round(run.cpu_seconds, 2)}


def measure_page_load_seconds(page: Path) -> float | None:
    """Return the median of three loads of `page`, each until it is painted, or None if Chromium is not installed."""
    if not (chromium_path := shutil.which("chromium")):
        return None
    times = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium_path, args=CHROMIUM_ARGUMENTS)
        for _ in range(3):
            tab = browser.new_page(viewport={"width": 1440, "height": 900})
            started = time.perf_counter()
            tab.goto(page.resolve().as_uri())
            tab.evaluate(WAIT_FOR_PAINT_SCRIPT)
            times.append(time.perf_counter() - started)
            tab.close()
    return round(median(times), 2)


def measure_report(video: Path, work_directory: Path, minutes: float) -> dict[str, object]:
    long_video = work_directory / f"{video.stem}-{minutes:g}min.mp4"
    xml, page = long_video.with_suffix(".xml"), long_video.with_suffix(".html")
    if not long_video.exists():
        write_repeated_video(video, long_video, 60 * minutes)
    describe_times = measure_command_times("describe", long_video, "-o", xml)
    report_times = measure_command_times("report", xml, "-o", page)
    with tempfile.TemporaryDirectory(dir=work_directory) as keyframe_directory:
        keyframes_times = measure_command_times("keyframes", xml, "-o", keyframe_directory)
    shots = mp7gen.read(xml).shots
    return {
        "minutes": minutes,
        "shots": len(shots),
        "keyframe_count": sum(len(shot.keyframes) for shot in shots),
        "describe": describe_times,
        "report": report_times,
        "keyframes": keyframes_times,
        "report_over_describe": round(report_times["seconds"] / describe_times["seconds"], 2),
        "page_megabytes": round(page.stat().st_size / 1e6, 1),
        "page_load_seconds": measure_page_load_seconds(page),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a directory for the long video, which is kept for the next run")
    parser.add_argument(
        "--video", type=Path, default=TOUR_VIDEO, help="an MP4 file to repeat (default: the sample tour)"
    )
    parser.add_argument("--minutes", type=float, nargs="+", default=[12, 120])
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    print(json.dumps([measure_report(arguments.video, arguments.work, minutes) for minutes in arguments.minutes]))


if __name__ == "__main__":
    main()
