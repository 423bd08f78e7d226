"""Example descriptions and files of audio recordings."""

import struct
from fractions import Fraction

import av

from mp7gen.model import (
    Cue,
    Description,
    Group,
    Media,
    Metadata,
    Shot,
    SoundStream,
    Span,
    Stretch,
    StretchKind,
    Track,
    TrackKind,
    Waveform,
)
from tests.audio_signals import SAMPLE_RATE


def make_span(start, end):
    return Span(Fraction(start), Fraction(end))


def make_audio_description():
    """Return a recording of 60 s with two sections, three passages, a lost stretch and two tracks."""
    media = Media(
        uri="interview.wav",
        container="wav",
        frame_rate=Fraction(25),
        has_audio=True,
        start_timecode="10:00:00:00",
        sound=(SoundStream(0, "pcm_s24le", 2, 48000, 24),),
        rate_assumed=True,
        is_audio_only=True,
    )
    passages = Shot("shot-2", make_span(10, "35.3")), Shot("shot-3", make_span("35.3", 60), confirmed=True)
    return Description(
        media,
        make_span(0, 60),
        scenes=(
            Group("scene-1", make_span(0, 10), (Shot("shot-1", make_span(0, 10)),)),
            Group("scene-2", make_span(10, 60), passages, "Childhood", ("On the farm",)),
        ),
        stretches=(Stretch("stretch-1", make_span(20, 21), StretchKind.LOST),),
        metadata=Metadata(title="Interview"),
        waveform=Waveform(Fraction(1, 10), bytes([0, 129, 255] * 200), bytes([0, 127, 1] * 200)),
        tool="mp7gen 0.3.0",
        tracks=(
            Track("speech", TrackKind.SPEECH, (Cue("speech.cue-1", make_span(12, 15), "I was born here."),), "en"),
            Track("notes", TrackKind.NOTES, (Cue("notes.cue-1", make_span(40, 45), "A door slams."),)),
        ),
    )


def encode_audio(path, samples, codec, *, container_format=None, sample_rate=SAMPLE_RATE, **tags):
    """Write the mono `samples`, which are at `sample_rate`, to `path`, and return it."""
    options = {"movflags": "+faststart"} if path.suffix == ".m4a" else {}
    with av.open(str(path), "w", container_format, container_options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, sample_rate, layout="mono")
        for start in range(0, len(samples), 1024):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 1024], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = sample_rate, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def make_riff_chunk(name, content, declared_size=None):
    size = len(content) if declared_size is None else declared_size
    return name + struct.pack("<I", size) + content + bytes(len(content) % 2)


def write_broadcast_wave(path, samples, *, time_reference=0, ixml=None, is_rf64=False, declared_size=None):
    """Write a mono BWF file at SAMPLE_RATE, with its iXML chunk after the samples, as many recorders do."""
    data = (samples * 32767).round().astype("<i2").tobytes()
    chunks = [
        make_riff_chunk(b"bext", b"Caf\xe9".ljust(338, b"\0") + struct.pack("<Q", time_reference) + bytes(256)),
        make_riff_chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16)),
        make_riff_chunk(b"data", data, 0xFFFFFFFF if is_rf64 else declared_size),
        make_riff_chunk(b"iXML", ixml) if ixml else b"",
    ]
    if is_rf64:
        sizes = 40 + sum(map(len, chunks)), len(data), len(samples)
        chunks.insert(0, make_riff_chunk(b"ds64", struct.pack("<QQQI", *sizes, 0)))
    content = b"WAVE" + b"".join(chunks)
    path.write_bytes(make_riff_chunk(b"RF64", content, 0xFFFFFFFF) if is_rf64 else make_riff_chunk(b"RIFF", content))
    return path
