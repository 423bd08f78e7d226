"""File name suffixes by media type. They never decide how a file is parsed: its content does."""


def parse_suffixes(extensions: str) -> tuple[str, ...]:
    """Convert whitespace-separated `extensions` to suffixes: "xml mp7" gives (".xml", ".mp7")."""
    return tuple(f".{extension}" for extension in extensions.split())


DESCRIPTION_SUFFIXES = parse_suffixes("xml mp7 mpeg7")
VIDEO_SUFFIXES = parse_suffixes("""
    3g2 3gp asf avi divx dv dif f4v flv gxf h264 hevc ivf lxf m1v m2t m2ts m2v m4v mj2 mkv mod mov mp4 mpeg mpg mts
    mxf nut ogv qt rm rmvb tod ts vob webm wmv wtv y4m
""")
AUDIO_SUFFIXES = parse_suffixes("""
    aac ac3 aif aifc aiff amr ape au bwf caf dts eac3 flac m4a m4b mka mp2 mp3 oga ogg opus rf64 w64 wav wma wv
""")
IMAGE_SEQUENCE_SUFFIXES = parse_suffixes("dpx exr j2c j2k jp2 jpc jpf jpx tif tiff")  # the formats of film scans
IMAGE_SUFFIXES = IMAGE_SEQUENCE_SUFFIXES + parse_suffixes("bmp heic jpeg jpg png psd")
DISC_IMAGE_SUFFIXES = parse_suffixes("img iso udf")
