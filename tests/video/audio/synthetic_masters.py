"""Generate the signals on a master's audio channels, and write them beside a tiny picture."""

from fractions import Fraction

import av
import numpy as np

import mp7gen

RATE = 16000  # The lowest rate that carries timecode, to keep the tests quick.
SECONDS = 12


def generate_silence(seconds=SECONDS, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def generate_line_up_tone(seconds=SECONDS, rate=RATE, frequency=1000):
    return np.float32(0.125 * np.sin(2 * np.pi * frequency * np.arange(round(seconds * rate)) / rate))


def generate_music(seed, seconds=SECONDS, rate=RATE, smoothing=4):
    """Return noise at a steady level. A `smoothing` of hundreds of samples leaves only low frequencies."""
    window = np.hanning(smoothing + 2)
    noise = np.convolve(np.random.default_rng(seed).normal(size=round(seconds * rate)), window, "same")
    return np.float32(0.05 * noise / noise.std())


def generate_speech(seed, seconds=SECONDS, rate=RATE):
    """Return bursts of noise with the length of syllables, and pauses between them."""
    noise = generate_music(seed, seconds, rate)
    levels = np.random.default_rng(seed + 1000).choice([0.01, 0.01, 2, 3, 3], round(seconds * 8) + 1)
    return np.float32(noise * levels.repeat(rate // 8)[: len(noise)])


def generate_timecode(seconds=SECONDS, rate=RATE, frame_rate=25):
    bits = np.zeros((round(seconds * frame_rate) + 2, 80), int)
    bits[:, :4] = (np.arange(len(bits))[:, None] % 10) >> np.arange(4) & 1
    bits[:, 66:78] = bits[:, 79] = 1
    transitions = np.column_stack([np.ones(bits.size, int), bits.ravel()]).ravel()
    half_bit_indices = (np.arange(round(seconds * rate)) * 160 * frame_rate / rate).astype(int)
    return np.float32(0.25 * (transitions.cumsum() % 2 * 2 - 1)[half_bit_indices])


def generate_data_pair(seconds=SECONDS, rate=RATE, bits=20):
    """Return two channels with one SMPTE ST 337 burst of random words for each video frame."""
    preamble = {16: (0xF872, 0x4E1F), 20: (0x6F872, 0x54E1F), 24: (0x96F872, 0xA54E1F)}[bits]
    words = np.random.default_rng(0).integers(0, 1 << bits, (2, round(seconds * 25), rate // 25))
    words[:, :, :32] = 0
    words[:, :, 32] = np.array(preamble)[:, None]
    signed_words = (words + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
    return list(np.float32(signed_words.reshape(2, -1) / (1 << bits - 1)))


def write_master(path, *streams, codec="pcm_s24le", rate=RATE, layouts=(), tags=(), has_picture=True):
    """Write one audio stream for each of `streams`, which is a channel or a list of them.

    `layouts` and `tags` map a stream's position in `streams` to its layout and to its metadata.
    """
    streams = [np.atleast_2d(np.array(channels, np.float32)) for channels in streams]
    with av.open(str(path), "w") as container:
        if has_picture:
            video = container.add_stream("libx264", 5, options={"preset": "ultrafast"}, width=32, height=32)
        outputs = []
        for index, channels in enumerate(streams):
            layout = dict(layouts).get(index) or {1: "mono", 2: "stereo"}.get(len(channels), f"{len(channels)}C")
            outputs.append(container.add_stream(codec, rate, layout=layout))
            outputs[-1].metadata.update(dict(tags).get(index, {}))
        step = rate // 5
        for frame_index, start in enumerate(range(0, max(channels.shape[1] for channels in streams), step)):
            if has_picture:
                image = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 128, np.uint8), format="rgb24")
                image.pts, image.time_base = frame_index, Fraction(1, 5)
                container.mux(video.encode(image))
            for output, channels in zip(outputs, streams, strict=True):
                if (samples := channels[:, start : start + step]).size:
                    integers = np.int32(np.float64(samples.T.reshape(1, -1)).clip(-1, 1 - 2**-23) * 2**31)
                    frame = av.AudioFrame.from_ndarray(integers, format="s32", layout=output.cctx.layout)
                    frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), start
                    container.mux(output.encode(frame))
        for output in container.streams:
            container.mux(output.encode())
    return path


def read_clip(description, directory, **options):
    """Return the mono audio and the notices of the only clip of `description`."""
    (clip,) = mp7gen.write_clips(description, directory, preset="ultrafast", **options)
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(clip.path)) as container:
        blocks = [output.to_ndarray()[0] for frame in container.decode(audio=0) for output in resampler.resample(frame)]
    return np.concatenate(blocks), clip.notices


def correlate(first, second):
    length = min(len(first), len(second))
    return float(np.corrcoef(first[:length], second[:length])[0, 1])
