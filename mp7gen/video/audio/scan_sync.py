"""Synchronise a film scan's sound file with its frames by their timecodes."""

from av.container import InputContainer

from mp7gen.errors import NotAVideoError
from mp7gen.timecode import Timecode, format_clock_time
from mp7gen.video import container_headers as headers
from mp7gen.video.packet_metadata import get_packet_parser
from mp7gen.video.sources.image_sequence import ImageSequence, read_header_bytes
from mp7gen.video.sources.media_source import MediaSource

MAX_CONFORMED_ERROR_FRAMES = 2  # Sound with the scan's duration was cut to the frames, whatever its timecode.
MIN_OVERLAP_FRACTION = 0.5  # Of the shorter duration. With less overlap, the two timecodes are unrelated.


def _read_start_seconds(sequence: ImageSequence) -> float | None:
    """Return the first frame's timecode in seconds since midnight, or None if it has none at the scan's rate."""
    parse_packet = get_packet_parser(sequence.codec_tag.decode().strip())
    if not parse_packet or sequence.is_rate_assumed or round(sequence.timecode_rate) != round(sequence.rate):
        return None
    timecode = parse_packet(read_header_bytes(sequence.source.extents[0], sequence.codec_tag)).timecode
    if not (timecode and (timecode.seconds or timecode.frames)):  # Most programs write 0 for no timecode.
        return None
    text = f"{format_clock_time(timecode.seconds)[:8]}{';' if timecode.is_drop_frame else ':'}{timecode.frames:02}"
    return float(Timecode.from_string(text, sequence.rate).first_frame_number / sequence.rate)


def compute_sound_offset(scan: MediaSource, sound: InputContainer) -> float:
    """Return the time in seconds at which `sound` starts in `scan`. It is 0 unless their timecodes relate them."""
    stream = sound.streams.audio[0]
    time_reference = headers.get_time_reference(sound, stream)
    # A lossy copy may inherit the tag at another sample rate.
    if not (time_reference and stream.cctx and stream.cctx.sample_rate and stream.cctx.codec.lossless):
        return 0.0
    try:
        sequence = ImageSequence.from_source(scan, None)
    except NotAVideoError:
        return 0.0
    scan_seconds = float((scan.frame_numbers[-1] + 1 - scan.frame_numbers[0]) / sequence.rate)
    sound_seconds = (sound.duration or 0) / 1e6
    is_conformed = abs(sound_seconds - scan_seconds) * sequence.rate < MAX_CONFORMED_ERROR_FRAMES
    if is_conformed or (start_seconds := _read_start_seconds(sequence)) is None:
        return 0.0
    offset_seconds: float = time_reference / stream.cctx.sample_rate - start_seconds
    overlap_seconds = min(scan_seconds, offset_seconds + sound_seconds) - max(offset_seconds, 0)
    return offset_seconds if overlap_seconds >= MIN_OVERLAP_FRACTION * min(scan_seconds, sound_seconds) else 0.0
