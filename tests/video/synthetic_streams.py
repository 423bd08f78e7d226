"""Build image sequences, and test streams with features that the available encoders cannot write."""

import re
from fractions import Fraction

import av
import cv2
import numpy as np

from tests import synthetic_video

IMAGE_CODECS = {
    "dpx": ("dpx", "gbrp10le"),
    "tif": ("tiff", "rgb48le"),
    "exr": ("exr", "gbrpf32le"),
    "jp2": ("jpeg2000", "rgb24"),
}


def encode_image(image, suffix):
    codec_name, pixel_format = IMAGE_CODECS[suffix]
    codec = av.CodecContext.create(codec_name, "w")
    (codec.height, codec.width), codec.pix_fmt, codec.time_base = image.shape[:2], pixel_format, Fraction(1, 24)
    if suffix == "exr":
        frame = av.VideoFrame.from_ndarray(((image / 255) ** 2.4).astype(np.float32), format=pixel_format)
    else:
        frame = av.VideoFrame.from_ndarray(image, format="rgb24")
    return bytes((codec.encode(frame) + codec.encode())[0])


def write_image_sequence(directory, images, suffix="dpx", first_number=86400, patch_header=lambda data, index: data):
    directory.mkdir(parents=True)
    paths = [directory / f"reel1_{first_number + index}.{suffix}" for index in range(len(images))]
    for index, (path, image) in enumerate(zip(paths, images, strict=True)):
        path.write_bytes(patch_header(encode_image(image, suffix), index))
    return paths


def write_dv(path, seed, frame_count, timecode, recording_time=None, **options):
    """Write one DV recording to `path` as a camera would, and return its bytes."""

    def configure_stream(stream):
        stream.container.metadata.update(
            {"timecode": timecode} | ({"creation_time": f"{recording_time}Z"} if recording_time else {})
        )
        stream.cctx.sample_aspect_ratio = options.get("pixel_aspect", 1)

    image = cv2.resize(synthetic_video.make_shot_frames(seed, 1)[0], (720, 576))
    return synthetic_video.write_video(
        path, [image] * frame_count, codec="dvvideo", format="dv", prepare=configure_stream
    ).read_bytes()


def add_pulldown_flags(stream):
    """Flag a progressive MPEG-2 `stream` without B-frames to be displayed as three fields and two alternately."""
    data, frame_count = bytearray(stream), 0
    for start_code in re.finditer(rb"\x00\x00\x01[\xb3\xb5]", stream):
        offset = start_code.end()
        if start_code[0][3] == 0xB3:
            data[offset + 3] = data[offset + 3] & 0xF0 | 4  # 30000/1001
        elif data[offset] >> 4 == 1:
            data[offset + 1] &= ~8  # Clear progressive_sequence.
        elif data[offset] >> 4 == 8:
            # Set top_field_first and repeat_first_field.
            data[offset + 3] = data[offset + 3] & ~0x82 | (0x82, 0x00, 0x02, 0x80)[frame_count % 4]
            frame_count += 1
    return bytes(data)


def _encode_golomb(value):
    return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)


def _pack_bits(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _build_nal_unit(header, payload):
    return b"\0\0\0\1" + bytes([header]) + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", payload)


def encode_field_coded_h264(images):
    """Encode `images` as greyscale H.264 at 25 fps, each as two fields of uncompressed macroblocks."""
    height, width = images[0].shape[:2]
    timing = f"1{1:032b}{50:032b}1"
    sequence = f"{77:08b}{0:08b}{30:08b}" + _encode_golomb(0) * 2 + _encode_golomb(2) + _encode_golomb(2) + "0"
    sequence += (
        _encode_golomb(width // 16 - 1)
        + _encode_golomb(height // 32 - 1)
        + "0010"
        + "1"
        + "0000"
        + timing
        + "0000"
        + "1"
    )
    units = [
        _build_nal_unit(0x67, _pack_bits(sequence)),
        _build_nal_unit(0x68, _pack_bits("11" + "00" + "111" + "000" + "111" + "000" + "1")),
    ]
    for frame_index, image in enumerate(images):
        for is_bottom_field in (0, 1):
            is_first, field = not (frame_index or is_bottom_field), image[is_bottom_field::2, :, 1].clip(16, 235)
            bits = (
                _encode_golomb(0)
                + _encode_golomb(7)
                + _encode_golomb(0)
                + f"{frame_index % 16:04b}1{is_bottom_field}"
                + ("100" if is_first else "0")
                + "1"
            )
            payload = b""
            for block in field.reshape(-1, 16, width // 16, 16).swapaxes(1, 2).reshape(-1, 256):
                payload, bits = payload + _pack_bits(bits + _encode_golomb(25)) + block.tobytes() + b"\x80" * 128, ""
            units.append(_build_nal_unit(0x65 if is_first else 0x61, payload + b"\x80"))
    return b"".join(units)
