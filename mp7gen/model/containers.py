"""Name a media file's container and its media type, without the operating system's MIME tables.

A description stores the name of FFmpeg's demuxer, which can cover several containers: `mov` also reads MP4 and 3GP.
The file's suffix selects among those.
"""

from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from mp7gen.model import Media


class ContainerFormat(NamedTuple):
    name: str
    media_type: str | None = None  # None if no type is registered or in common use


class _Container(NamedTuple):
    demuxer: str  # FFmpeg's name, up to the first comma
    name: str
    suffixes: str  # separated by spaces
    media_type: str | None = None
    audio_media_type: str | None = None  # replaces `media_type` for a file without video

    def has_suffix(self, suffix: str) -> bool:
        return suffix in self.suffixes.split()


# The first row of a demuxer is its default.
_CONTAINERS = (
    _Container("mov", "QuickTime", "mov qt", "video/quicktime"),
    _Container("mov", "MP4", "mp4 m4v f4v", "video/mp4", "audio/mp4"),
    _Container("mov", "MP4", "m4a m4b", "audio/mp4"),
    _Container("mov", "3GPP", "3gp 3gpp", "video/3gpp", "audio/3gpp"),
    _Container("mov", "3GPP2", "3g2", "video/3gpp2", "audio/3gpp2"),
    _Container("mov", "Motion JPEG 2000", "mj2", "video/mj2"),
    _Container("matroska", "Matroska", "mkv", "video/matroska", "audio/matroska"),
    _Container("matroska", "Matroska", "mka", "audio/matroska"),
    _Container("matroska", "WebM", "webm", "video/webm", "audio/webm"),
    _Container("mpegts", "MPEG-TS", "ts m2t m2ts mts tod", "video/mp2t"),
    _Container("mpeg", "MPEG-PS", "mpg mpeg vob mod", "video/mpeg"),
    _Container("mpegvideo", "MPEG video", "m1v m2v", "video/mpeg"),
    _Container("mxf", "MXF", "mxf", "application/mxf"),
    _Container("gxf", "GXF", "gxf", "application/gxf"),
    _Container("lxf", "LXF", "lxf"),
    _Container("avi", "AVI", "avi divx", "video/x-msvideo"),
    _Container("asf", "ASF", "asf", "application/vnd.ms-asf"),
    _Container("asf", "ASF", "wmv", "video/x-ms-wmv"),
    _Container("asf", "ASF", "wma", "audio/x-ms-wma"),
    _Container("dv", "DV", "dv dif", "video/dv"),
    _Container("flv", "FLV", "flv", "video/x-flv"),
    _Container("ogg", "Ogg", "ogv", "video/ogg", "audio/ogg"),
    _Container("ogg", "Ogg", "ogg oga opus", "audio/ogg"),
    _Container("rm", "RealMedia", "rm rmvb", "application/vnd.rn-realmedia"),
    _Container("h264", "H.264", "h264", "video/h264"),
    _Container("hevc", "HEVC", "hevc", "video/h265"),
    _Container("ivf", "IVF", "ivf"),
    _Container("nut", "NUT", "nut"),
    _Container("wtv", "WTV", "wtv"),
    _Container("yuv4mpegpipe", "YUV4MPEG2", "y4m"),
    _Container("gif", "GIF", "gif", "image/gif"),
    _Container("image2", "Image sequence", ""),
    _Container("image2", "DPX", "dpx", "image/dpx"),
    _Container("image2", "TIFF", "tif tiff", "image/tiff"),
    _Container("image2", "OpenEXR", "exr", "image/x-exr"),
    _Container("image2", "JPEG 2000", "jp2", "image/jp2"),
    _Container("image2", "JPEG 2000", "jpf jpx", "image/jpx"),
    _Container("image2", "JPEG 2000", "j2c j2k jpc", "image/j2c"),
    _Container("image2", "JPEG", "jpg jpeg", "image/jpeg"),
    _Container("image2", "PNG", "png", "image/png"),
    _Container("wav", "WAVE", "wav bwf rf64", "audio/wav"),
    _Container("w64", "Wave64", "w64"),
    _Container("aiff", "AIFF", "aif aifc aiff", "audio/aiff"),
    _Container("flac", "FLAC", "flac", "audio/flac"),
    _Container("mp3", "MP3", "mp3", "audio/mpeg"),
    _Container("mp3", "MP2", "mp2", "audio/mpeg"),
    _Container("aac", "ADTS", "aac", "audio/aac"),
    _Container("ac3", "AC-3", "ac3", "audio/ac3"),
    _Container("eac3", "E-AC-3", "eac3", "audio/eac3"),
    _Container("dts", "DTS", "dts", "audio/vnd.dts"),
    _Container("amr", "AMR", "amr", "audio/amr"),
    _Container("au", "AU", "au", "audio/basic"),
    _Container("caf", "CAF", "caf", "audio/x-caf"),
    _Container("ape", "Monkey's Audio", "ape", "audio/x-ape"),
    _Container("wv", "WavPack", "wv", "audio/x-wavpack"),
    _Container("hls", "HLS", "m3u8", "application/vnd.apple.mpegurl"),
    _Container("dash", "DASH", "mpd", "application/dash+xml"),
)
_MP4_CODECS = "h264", "hevc", "av1", "vp9", "mpeg4", "aac", "alac"


def _get_suffix(uri: str | None) -> str:
    """Return the suffix of the file in `uri`, in lower case and without its dot."""
    path = (uri or "").partition("?")[0].partition("#")[0]
    return PurePosixPath(unquote(path)).suffix[1:].lower()


def _find_container(media: Media) -> _Container | None:
    stored_name, suffix = (media.container or "").lower(), _get_suffix(media.uri)
    candidates = [container for container in _CONTAINERS if container.demuxer == stored_name]
    if not candidates:  # Another tool wrote the description.
        candidates = [container for container in _CONTAINERS if stored_name == container.name.lower()]
    if not candidates:
        return next((container for container in _CONTAINERS if container.has_suffix(suffix)), None)
    if not media.is_audio_only:  # An `.ogg` file may have video.
        candidates = [item for item in candidates if not (item.media_type or "").startswith("audio/")] or candidates
    if stored_name == "mov" and not any(container.has_suffix(suffix) for container in candidates):
        codec = media.sound[0].codec if media.is_audio_only and media.sound else media.codec
        suffix = "mp4" if codec in _MP4_CODECS else "mov"
    return next((container for container in candidates if container.has_suffix(suffix)), candidates[0])


def _get_media_type(container: _Container, media: Media) -> str | None:
    return (media.is_audio_only and container.audio_media_type) or container.media_type


def get_container_format(media: Media) -> ContainerFormat | None:
    """Return the container of `media`, or None if neither its description nor its suffix names one."""
    if container := _find_container(media):
        return ContainerFormat(container.name, _get_media_type(container, media))
    return ContainerFormat(media.container) if media.container else None


def get_url_media_type(url: str, media: Media) -> str | None:
    """Return the media type of `url`, which is the file of `media`, or a viewing copy if it has another suffix."""
    suffix = _get_suffix(url)
    if suffix == _get_suffix(media.uri):
        container = _find_container(media)
    else:
        container = next((container for container in _CONTAINERS if container.has_suffix(suffix)), None)
    return _get_media_type(container, media) if container else None
