"""Generate videos in which each frame shows its number in binary, as ten black or white columns.

The audio is a tone whose frequency rises every second.
"""

import hashlib
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np

from mp7gen.model import Description, Group, Media, Shot, Span

BIT_COUNT = 10
SAMPLE_RATE = 48000


def get_tone_frequency(seconds):
    return 400 + 100 * np.floor(seconds)


def read_frame_number(image):
    height, width = image.shape[:2]
    return sum(
        (int(image[height // 3, int((bit + 0.5) * width / BIT_COUNT)].mean()) > 128) << bit for bit in range(BIT_COUNT)
    )


def write_numbered_video(
    path,
    frame_count=200,
    *,
    rate=25,
    codec="libx264",
    pixel_format="yuv420p",
    audio_codec="aac",
    delay_frames=0,
    size=(160, 90),
    timestamps=None,
):
    """Write a numbered video to `path`, and return `path`. The first frame is `delay_frames` after the audio starts.

    For a variable frame rate, `timestamps` has the start of each frame in units of 1 / `rate`.
    """
    with av.open(str(path), "w") as file:
        video = file.add_stream(codec, Fraction(rate), width=size[0], height=size[1], pix_fmt=pixel_format)
        audio = audio_codec and file.add_stream(audio_codec, SAMPLE_RATE, layout="stereo")
        for frame_number in range(frame_count):
            bits = (frame_number >> np.arange(size[0]) * BIT_COUNT // size[0] & 1).astype(np.uint8) * 255
            frame = av.VideoFrame.from_ndarray(np.tile(bits, (size[1], 1)), "gray").reformat(format=pixel_format)
            frame.pts = timestamps[frame_number] if timestamps else frame_number + delay_frames
            file.mux(video.encode(frame))
            if audio:
                first_sample, end_sample = (
                    round(frame_index * SAMPLE_RATE / Fraction(rate))
                    for frame_index in (frame_number, frame_number + 1)
                )
                seconds = np.arange(first_sample, end_sample) / SAMPLE_RATE
                tone = (0.3 * np.sin(2 * np.pi * get_tone_frequency(seconds) * seconds)).astype(np.float32)
                samples = av.AudioFrame.from_ndarray(np.stack([tone, tone]), "fltp", "stereo")
                samples.sample_rate, samples.pts = SAMPLE_RATE, first_sample
                file.mux(audio.encode(samples))
        for stream in filter(None, (video, audio)):
            file.mux(stream.encode())
    return path


def make_numbered_description(path, frame_count=200, *, rate=25, delay_frames=0, **media_fields):
    """Describe the numbered video at `path`. A shot starts every 25 frames, and the third has a low confidence."""
    boundary_times = [(number + delay_frames) / Fraction(rate) for number in (*range(0, frame_count, 25), frame_count)]
    shots = tuple(
        Shot(f"shot-{number}", Span(*boundary_times[number - 1 : number + 1]), 0.6 if number == 3 else 1.0)
        for number in range(1, len(boundary_times))
    )
    data, video_span = path.read_bytes(), Span(boundary_times[0], boundary_times[-1])
    media = Media(path.name, hashlib.sha256(data).hexdigest(), len(data), aspect=Fraction(16, 9))
    return Description(
        replace(media, frame_rate=Fraction(rate), **media_fields), video_span, (Group("scene-1", video_span, shots),)
    )
