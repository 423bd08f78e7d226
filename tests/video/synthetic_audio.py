"""Write small videos whose audio is generated tones."""

from fractions import Fraction

import av
import numpy as np

from tests import synthetic_video

FRAMES = [frame[::4, ::4] for frame in synthetic_video.make_shot_frames(1, 100, pan=1)]


def generate_tone(seconds, frequency=440, rate=48000):
    return np.float32(0.5 * np.sin(2 * np.pi * frequency * np.arange(int(seconds * rate)) / rate))


def write_video_with_audio(
    path, *tracks, images=FRAMES, codec="pcm_s16le", layout="stereo", rate=48000, origin_seconds=0, default_index=None
):
    """Write a video with one audio stream per track. Each track is a list of (start in seconds, samples).

    The first frame's timestamp is `origin_seconds`.
    """
    with av.open(str(path), "w") as container:
        height, width = images[0].shape[:2]
        video_stream = container.add_stream("libx264", 25, options={"preset": "ultrafast"}, width=width, height=height)
        audio_streams = [container.add_stream(codec, rate, layout=layout) for _ in tracks]
        if default_index is not None:
            audio_streams[default_index].disposition = av.stream.Disposition.default
        frames = []
        for frame_index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts, frame.time_base = origin_seconds * 25 + frame_index, Fraction(1, 25)
            frames.append((video_stream, frame))
        for stream, track in zip(audio_streams, tracks, strict=True):
            for start, samples in track:
                for start_sample in range(0, len(samples), 1920):
                    channels = samples[None, start_sample : start_sample + 1920].repeat(
                        stream.cctx.layout.nb_channels, axis=1
                    )
                    frame = av.AudioFrame.from_ndarray(channels, format="flt", layout=layout)
                    frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                    frame.pts = int((origin_seconds + start) * rate) + start_sample
                    frames.append((stream, frame))
        for stream, frame in sorted(frames, key=lambda pair: pair[1].time):
            container.mux(stream.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode())
    return path
