"""Write a video's technical metadata as a `MediaInformation` element."""

import os
from base64 import b64encode
from fractions import Fraction
from urllib.parse import quote

from mp7gen.model import AudioChannel, Media, Metadata, SoundStream
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.markup import format_attributes, format_element, sanitize_uri
from mp7gen.mpeg7.time_notation import format_time_point
from mp7gen.mpeg7.write.line_writer import XmlLineWriter


def write_media_information(writer: XmlLineWriter, media: Media, metadata: Metadata) -> None:
    writer.open_element("<MediaInformation>")
    if metadata.identifier:
        identifier = format_element("EntityIdentifier", metadata.identifier, type="archive")
        writer.add_line(f"<MediaIdentification>{identifier}</MediaIdentification>")
    writer.open_element("<MediaProfile>")
    for audio_stream in media.sound:
        _write_audio_stream(writer, audio_stream)
    writer.open_element("<MediaFormat>")
    content_term_id, content_name = ("2", "Audiovisual") if media.has_audio else ("4.2", "Video")
    if media.is_audio_only:
        content_term_id, content_name = "1", "Audio"
    writer.add_line(
        f'<Content href="{profile.CONTENT_TERM_PREFIX}{content_term_id}"><Name>{content_name}</Name></Content>'
    )
    if media.files:
        writer.add_line(
            f'<Medium href="{profile.FILE_COUNT_URI_PREFIX}{media.files}"><Name>{media.files} files</Name></Medium>'
        )
    writer.add_line(format_named_term("FileFormat", "container", media.container))
    writer.add_line(format_element("FileSize", media.file_size))
    if media.rate_assumed:
        writer.add_line(f'<System href="{profile.ASSUMED_RATE_URI}"><Name>assumed frame rate</Name></System>')
    if not media.is_audio_only:
        writer.add_line(_format_visual_coding(media))
    writer.add_line("".join(map(_format_audio_coding, media.sound[:1])))
    writer.close_elements("MediaFormat")
    _write_media_instance(
        writer,
        format_element("InstanceIdentifier", media.sha256 or "", type="sha256", encoding="base16"),
        f"<MediaLocator>{format_element('MediaUri', sanitize_uri(media.uri))}"
        f"{format_element('StreamID', media.stream)}</MediaLocator>",
    )
    if metadata.uri:
        _write_media_instance(
            writer,
            format_element("InstanceIdentifier", metadata.uri, type="archive"),
            f"<MediaLocator>{format_element('MediaUri', sanitize_uri(metadata.uri))}</MediaLocator>",
        )
    if media.reel or media.start_timecode:
        _write_media_instance(
            writer,
            format_element("InstanceIdentifier", media.reel or "", type="reel"),
            format_element("LocationDescription", media.start_timecode or ""),
        )
    if media.stored_width and media.stored_height:
        identifier = format_element("InstanceIdentifier", "", type="stored-size")
        size = format_element("LocationDescription", f"{media.stored_width}x{media.stored_height}")
        _write_media_instance(writer, identifier, size)
    for time, timecode_string in media.timecode_jumps:
        time_point = format_time_point(time, writer.fractions_per_second)
        identifier = format_element("InstanceIdentifier", time_point, type="timecode")
        _write_media_instance(writer, identifier, format_element("LocationDescription", timecode_string))
    writer.close_elements("MediaProfile", "MediaInformation")


def _format_visual_coding(media: Media) -> str:
    frame_attributes = format_attributes(
        width=media.width,
        height=media.height,
        aspectRatio=_format_decimal(media.aspect),
        rate=_format_decimal(media.frame_rate),
        structure="interlaced" if media.interlaced else None,
    )
    return f"<VisualCoding>{format_named_term('Format', 'codec', media.codec)}<Frame{frame_attributes}/></VisualCoding>"


def _format_audio_coding(audio_stream: SoundStream) -> str:
    sample_attributes = format_attributes(rate=audio_stream.sample_rate, bitsPer=audio_stream.bits)
    codec = format_named_term("Format", "codec", audio_stream.codec)
    channels = format_element("AudioChannels", audio_stream.channels)
    return f"<AudioCoding>{codec}{channels}<Sample{sample_attributes}/></AudioCoding>"


def _write_audio_stream(writer: XmlLineWriter, audio_stream: SoundStream) -> None:
    """Write `audio_stream` as a `ComponentMediaProfile`, because a `MediaFormat` allows only one `AudioCoding`."""
    writer.open_element("<ComponentMediaProfile>")
    content = f'<Content href="{profile.CONTENT_TERM_PREFIX}1"><Name>Audio</Name></Content>'
    writer.add_line(f"<MediaFormat>{content}{_format_audio_coding(audio_stream)}</MediaFormat>")
    _write_media_instance(
        writer,
        format_element("InstanceIdentifier", audio_stream.language or "", type="language"),
        f"<MediaLocator>{format_element('StreamID', audio_stream.stream)}</MediaLocator>",
    )
    if audio_stream.file:
        _write_media_instance(
            writer,
            format_element("InstanceIdentifier", audio_stream.sha256 or "", type="sound-file", encoding="base16"),
            f"<MediaLocator>{format_element('MediaUri', quote(os.fsencode(audio_stream.file)))}</MediaLocator>",
        )
    for channel_number, channel in enumerate(audio_stream.roles, 1):
        identifier = format_element("InstanceIdentifier", channel_number, type="channel")
        _write_media_instance(writer, identifier, format_element("LocationDescription", _format_channel(channel)))
    writer.close_elements("ComponentMediaProfile")


def _format_channel(channel: AudioChannel) -> str:
    properties = {"of": channel.copy_of, "mix": channel.mix, "position": channel.position}
    return " ".join([channel.role, *(f"{name}={value}" for name, value in properties.items() if value)])


def _write_media_instance(writer: XmlLineWriter, identifier_xml: str, location_xml: str) -> None:
    writer.open_element("<MediaInstance>")
    writer.add_line(identifier_xml)
    writer.add_line(location_xml)
    writer.close_elements("MediaInstance")


def _format_decimal(ratio: Fraction | None) -> str | None:
    return repr(float(ratio)).removesuffix(".0") if ratio else None


def format_named_term(tag: str, kind: str, name: str | None) -> str:
    """Format a controlled term with a `Name` and a `urn:x-mp7gen:<kind>:<name>` URI. Return "" if `name` is empty."""
    if not name:
        return ""
    href = f"urn:x-mp7gen:{kind}:{quote(name, safe='', errors='replace')}"
    return f'<{tag} href="{href}">{format_element("Name", name)}</{tag}>'


def format_inline_media(media_type: str, data: bytes) -> str:
    return (
        f'<MediaLocator><InlineMedia type="{media_type}">'
        f"<MediaData64>{b64encode(data).decode()}</MediaData64></InlineMedia></MediaLocator>"
    )
