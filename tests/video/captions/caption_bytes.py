"""Encode captions as the standards specify, and write tiny videos that carry them."""

import struct
from fractions import Fraction

import av
import numpy as np

RATE = Fraction(30000, 1001)
RCL, BACKSPACE, ROLL_UP, RDC, TEXT_RESTART, EDM, CR, ENM, EOC = (bytes([0x14, code]) for code in b" !%)*,-./")
ROW_14, ROW_15 = b"\x14\x50", b"\x14\x70"
ENCODER_OPTIONS = {
    "libx264": {"x264-params": "b-adapt=0"},
    "libx265": {"x265-params": "log-level=none:pools=none:b-adapt=0"},
}
HAMMING = bytes.fromhex("1502495e6473382fd0c78c9ba1b6fdea")


def add_parity(data):
    return bytes(byte | (0 if byte.bit_count() % 2 else 0x80) for byte in data)


def encode_pairs(*items, channel=0):
    """Return CEA-608 byte pairs. A `bytes` item is a control code, which is sent twice, and a `str` item is text."""
    pairs = []
    for item in items:
        if isinstance(item, bytes):
            pairs += [add_parity([item[0] | channel << 3, item[1]])] * 2
        else:
            pairs += [add_parity(item[index : index + 2].encode().ljust(2, b"\0")) for index in range(0, len(item), 2)]
    return pairs


def encode_pop_on(text, channel=0):
    return encode_pairs(RCL, ENM, ROW_15, text, EOC, channel=channel)


def define_window(index, *, is_visible=False, anchor=70):
    return bytes([0x98 + index, 0x20 * is_visible, anchor, 0, 1, 31, 9])


def encode_708(service, data):
    """Return the `cc_data` of as many packets as `data` needs."""
    cc_data = b""
    for offset in range(0, len(data), 31):
        block = data[offset : offset + 31]
        body = bytes([service << 5 | len(block)] if service < 7 else [0xE0 | len(block), service]) + block
        packet = bytes([len(body) // 2 + 1]) + body + b"\0" * (1 - len(body) % 2)
        cc_data += b"".join(
            (b"\xfe" if index else b"\xff") + packet[index : index + 2] for index in range(0, len(packet), 2)
        )
    return cc_data


def encode_cdp(cc_data, language=b"   "):
    sections = b"\x72" + bytes([0xE0 | len(cc_data) // 3]) + cc_data + b"\x73\xe1\xe1" + language + b"\xc1\x3f\xff"
    return b"\x96\x69" + bytes([len(sections) + 11]) + b"\x4f\x63\0\0" + sections + b"\x74\0\0\0"


def encode_st436(*ancillary_packets):
    return struct.pack(">H", len(ancillary_packets)) + b"".join(
        struct.pack(">HBBHII", 9, 1, 4, len(packet), len(packet) + -len(packet) % 4, 1)
        + packet
        + b"\0" * (-len(packet) % 4)
        for packet in ancillary_packets
    )


def encode_teletext_packet(magazine, row, data):
    return bytes([HAMMING[magazine & 7 | (row & 1) << 3], HAMMING[row >> 1]]) + data


def encode_header(page, *, option=0, is_subtitle=True, erase=True):
    control = (option >> 2) << 1 | (option >> 1 & 1) << 2 | (option & 1) << 3
    nibbles = page & 15, page >> 4 & 15, 0, 8 * erase, 0, 8 * is_subtitle, 0, control
    return encode_teletext_packet(page >> 8, 0, bytes(HAMMING[nibble] for nibble in nibbles) + b" " * 32)


def encode_page(page, *lines, **options):
    """Return the packets of a page with boxed `lines` in rows 20 and 22. The text starts in column 2."""
    return [encode_header(page, **options)] + [
        encode_teletext_packet(page >> 8, 20 + 2 * index, add_parity((b"\x0b\x0b" + line + b"\n\n").ljust(40)))
        for index, line in enumerate(lines)
    ]


def encode_triplet(value):
    """Return the Hamming 24/18 code of `value`. Bit positions that are powers of two hold parity."""
    positions = [position for position in range(1, 24) if position.bit_count() > 1]
    bits = {position: value >> index & 1 for index, position in enumerate(positions)}
    for parity_position in (1, 2, 4, 8, 16):
        bits[parity_position] = 1 - sum(bits[position] for position in positions if position & parity_position) % 2
    bits[24] = 1 - sum(bits.values()) % 2
    return sum(bit << position - 1 for position, bit in bits.items()).to_bytes(3, "little")


def encode_triplet_packet(magazine, row, *values):
    padded_values = [*values, *[0x3FFFF] * (13 - len(values))]
    return encode_teletext_packet(magazine, row, HAMMING[:1] + b"".join(map(encode_triplet, padded_values)))


def encode_user_data(codec, cc_data):
    payload = b"GA94\x03" + bytes([0x40 | len(cc_data) // 3, 0xFF]) + cc_data + b"\xff"
    if codec == "mpeg2video":
        return b"\0\0\1\xb2" + payload
    message = (bytes([4, len(payload) + 3]) + b"\xb5\0\x31" + payload).replace(b"\0\0", b"\0\0\3")
    return b"\0\0\1" + (b"\x06" if codec == "libx264" else b"\x4e\x01") + message + b"\x80"


def _find_first_slice(codec, data):
    offset = -1
    while True:
        offset = data.index(b"\0\0\1", offset + 1)
        code = data[offset + 3]
        if {"mpeg2video": code == 1, "libx264": code & 0x1F <= 5, "libx265": code >> 1 < 32}[codec]:
            return offset


def write_captioned_video(path, cc_data_by_frame, codec="mpeg2video", *, frame_count=60, encode=encode_user_data):
    """Write a video with B-frames, and insert each frame's caption data before its first slice."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, RATE, width=64, height=48)
        stream.cctx.max_b_frames, stream.cctx.gop_size, stream.cctx.thread_count = 2, 15, 1
        stream.cctx.options = ENCODER_OPTIONS.get(codec, {})
        frames = [av.VideoFrame.from_ndarray(np.full((48, 64, 3), 90, np.uint8)) for _ in range(frame_count)]
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base = index, 1 / RATE
        for packet in [packet for frame in (*frames, None) for packet in stream.encode(frame)]:
            data = bytes(packet)
            if cc_data := cc_data_by_frame.get(round(packet.pts * float(packet.time_base) * RATE)):
                offset = _find_first_slice(codec, data)
                data = data[:offset] + encode(codec, cc_data) + data[offset:]
            new_packet = av.Packet(data)
            new_packet.stream, new_packet.time_base, new_packet.is_keyframe = (
                stream,
                packet.time_base,
                packet.is_keyframe,
            )
            new_packet.pts, new_packet.dts, new_packet.duration = packet.pts, packet.dts, packet.duration
            container.mux(new_packet)
    return path


def _encode_section(pid, body):
    checksum = 0xFFFFFFFF
    for byte in body:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1 ^ (0x04C11DB7 if checksum >> 31 else 0)) & 0xFFFFFFFF
    return (struct.pack(">BHBB", 0x47, 0x4000 | pid, 0x10, 0) + body + checksum.to_bytes(4)).ljust(188, b"\xff")


def encode_program_tables(*streams):
    """Return the tables of a programme whose clock is on PID 0x100. A stream is (type, PID, descriptors)."""
    entries = b"".join(
        struct.pack(">BHH", kind, 0xE000 | pid, 0xF000 | len(descriptors)) + descriptors
        for kind, pid, descriptors in streams
    )
    header = struct.pack(">BH", 2, 0xB000 | len(entries) + 13) + bytes.fromhex("0001c10000e100f000")
    return _encode_section(0, bytes.fromhex("00b00d0001c100000001f000")) + _encode_section(0x1000, header + entries)


def encode_teletext_pes(pid, counter, seconds, packets):
    """Return one transport packet with up to three teletext `packets`."""
    pts = round(seconds * 90000)
    timestamp = struct.pack(">BHH", 0x21, pts >> 14 | 1, (pts << 1 | 1) & 0xFFFF).ljust(36, b"\xff")
    units = [b"\x03\x2c\xe7\xe4" + bytes(int(f"{byte:08b}"[::-1], 2) for byte in packet) for packet in packets]
    payload = b"".join(units) + (b"\xff\x2c" + b"\xff" * 44) * (3 - len(units))
    header = struct.pack(">BHB", 0x47, 0x4000 | pid, 0x10 | counter % 16) + b"\0\0\1\xbd\0\xb2\x84\x80\x24"
    return header + timestamp + b"\x10" + payload


def list_cues(track):
    return [(round(float(cue.span.start), 2), round(float(cue.span.end_exclusive), 2), cue.text) for cue in track.cues]
