"""Generate compilations of whole real clips, like a newsreel or a compilation tape. Each clip is one scene."""

import json
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from media import RgbFrame, get_ground_truth_path, list_videos, read_frames, resize_to_fill, to_greyscale

FPS, WIDTH, HEIGHT, AUDIO_SAMPLE_RATE = 25, 320, 180, 16000
VIDEO_COUNT = 2
# Edited clips, and the range in seconds in which each has one subject. Trailers and montages have no clear ground
# truth.
CLIP_RANGES = {
    "edited/football-broadcast.mp4": (0, 60),
    "edited/gt-bikes.mp4": (0, 10),
    "edited/gt-news-cuts.mp4": (0, 46),
    "edited/gt-soccer-dissolves.mp4": (0, 28),
    "edited/megamind-dialogue.avi": (0, 11),
    "edited/nasa-webb-mirror.mp4": (0, 13),
    "edited/sitcom-dialogue.mp4": (0, 10),
    "edited/skate-trailer.mp4": (0, 30),
    "edited/snow-tubing-home-video.mp4": (12, 95),
    "edited/star-trek-scene.webm": (20, 60),
    "edited/street-food-vertical.mp4": (0, 59),
    "edited/sunscreen-advert.mp4": (0, 27),
    "edited/tears-of-steel-excerpt.webm": (0, 16),
    "edited/wildlife.mp4": (0, 30),
    "jump-cuts/vlog-jump-cuts.mp4": (0, 60),
    "talk/television-interview.mp4": (1, 72),
}
CLIPS_PER_COMPILATION, BLACK_PROBABILITY, BLACK_SECONDS = 8, 0.15, 1


def read_audio(path: Path, start_seconds: float, frame_count: int) -> np.ndarray:
    """Return the mono samples for `frame_count` frames from `start_seconds`, padded with silence."""
    blocks, sample_count = [np.zeros(0, np.float32)], frame_count * AUDIO_SAMPLE_RATE // FPS
    with av.open(str(path)) as container:
        resampler = av.AudioResampler("flt", "mono", AUDIO_SAMPLE_RATE)
        for packet in container.demux(audio=0) if container.streams.audio else ():
            with suppress(av.InvalidDataError):  # one clip starts in the middle of a packet
                blocks += [block.to_ndarray()[0] for frame in packet.decode() for block in resampler.resample(frame)]
    samples = np.concatenate(blocks)[int(start_seconds * AUDIO_SAMPLE_RATE) :][:sample_count]
    return np.pad(samples, (0, sample_count - len(samples)))


def read_clip(path: Path, start: float, end: float) -> tuple[list[RgbFrame], np.ndarray]:
    """Return the frames, resampled to `FPS`, and the audio samples from `start` to `end` seconds."""
    frames, seconds = read_frames(path, longest_side=WIDTH)
    resized_frames = [resize_to_fill(image, WIDTH, HEIGHT) for image in frames]
    frame_indices = np.searchsorted(seconds, np.arange(start, min(end, seconds[-1]), 1 / FPS) + 1e-6).clip(1) - 1
    return [resized_frames[index] for index in frame_indices], read_audio(path, start, len(frame_indices))


def write_compilation(path: Path, frames: list[RgbFrame], samples: np.ndarray | None, *, colour: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", FPS, options={"preset": "veryfast"}, width=WIDTH, height=HEIGHT)
        audio = None if samples is None else container.add_stream("aac", AUDIO_SAMPLE_RATE, layout="mono")
        for frame_index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image) if colour else to_greyscale(image), "rgb24")
            container.mux(video.encode(frame))
            if audio:
                block = samples[
                    None, frame_index * AUDIO_SAMPLE_RATE // FPS : (frame_index + 1) * AUDIO_SAMPLE_RATE // FPS
                ]
                audio_frame = av.AudioFrame.from_ndarray(block, "flt", "mono")
                audio_frame.sample_rate, audio_frame.pts = AUDIO_SAMPLE_RATE, frame_index * AUDIO_SAMPLE_RATE // FPS
                container.mux(audio.encode(audio_frame))
        for stream in container.streams:
            container.mux(stream.encode())


def make_compilation_set(footage: Path, output_directory: Path, rng: np.random.Generator) -> None:
    """Write one directory per variant. `web` uses the captioned clips, which are silent and run at 3 fps."""
    edited_clips = [(footage / name, *seconds) for name, seconds in CLIP_RANGES.items()]
    web_clips = [(path, 0, 60) for path in list_videos(footage / "captioned")]
    for video_index in range(VIDEO_COUNT):
        for sources, kinds in ((edited_clips, ("colour", "grey", "grey-silent")), (web_clips, ("web",))):
            compilation_frames, audio_blocks, scene_starts = [], [], []
            for choice in rng.permutation(len(sources))[:CLIPS_PER_COMPILATION]:
                scene_starts.append(len(compilation_frames) / FPS)
                clip_frames, samples = read_clip(*sources[choice])
                black_seconds = BLACK_SECONDS * (rng.random() < BLACK_PROBABILITY)
                compilation_frames += clip_frames + [0 * clip_frames[0]] * (black_seconds * FPS)
                audio_blocks.append(np.pad(samples, (0, black_seconds * AUDIO_SAMPLE_RATE)))
            for kind in kinds:
                video, has_audio = output_directory / kind / f"reel-{video_index}.mp4", kind in ("colour", "grey")
                write_compilation(
                    video,
                    compilation_frames,
                    np.concatenate(audio_blocks) if has_audio else None,
                    colour="grey" not in kind,
                )
                get_ground_truth_path(video).write_text(
                    json.dumps({"labelled_by": "construction", "scene_starts": scene_starts})
                )
