"""Write tracks: each cue is an `AudioSegment` or a `MovingRegion`, as its track's `TrackKindSpec` says."""

from mp7gen.model import AudioClass, Cue, Media, Track, TrackKind
from mp7gen.model.track_kinds import TRACK_KIND_SPECS, CueElement
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.markup import format_attributes, format_element
from mp7gen.mpeg7.word_settings import format_word_settings
from mp7gen.mpeg7.write.line_writer import XmlLineWriter


def write_track_instrument(writer: XmlLineWriter, track: Track) -> None:
    """Write the `Instrument` element that declares `track`, with its tool, language, cue digests and settings."""
    track_properties = {"track": track.id, "language": track.language, "digests": " ".join(track.digests)}
    writer.write_instrument(
        track.kind, track.tool, [*((name, value) for name, value in track_properties.items() if value), *track.settings]
    )


def _format_decomposition_attributes(writer: XmlLineWriter, track: Track) -> str:
    return f' id="{writer.register_id(track.id)}" criteria="{track.kind}" gap="true" overlap="true"'


def _write_cue_text(writer: XmlLineWriter, cue: Cue, track: Track) -> None:
    language_attribute = {"xml:lang": cue.language or track.language}
    if _get_cue_element(track) is CueElement.KEYWORD_REGION:
        text = f"<KeywordAnnotation>{format_element('Keyword', cue.text, **language_attribute)}</KeywordAnnotation>"
        if cue.term_uri:  # A `Keyword` cannot refer to a term.
            text += f"<StructuredAnnotation><WhatObject{format_attributes(href=cue.term_uri)}/></StructuredAnnotation>"
    else:
        text = format_element("FreeTextAnnotation", cue.text, **language_attribute)
    writer.write_header(None, word_settings=format_word_settings(cue))
    writer.add_line(f"<TextAnnotation{format_attributes(confidence=cue.confidence)}>{text}</TextAnnotation>")
    _write_cue_annotations(writer, cue)


def _write_cue_annotations(writer: XmlLineWriter, cue: Cue) -> None:
    if cue.speaker:
        who = f"<StructuredAnnotation><Who>{format_element('Name', cue.speaker)}</Who></StructuredAnnotation>"
        writer.add_line(f'<TextAnnotation type="speaker">{who}</TextAnnotation>')
    writer.write_annotations(cue.annotations)


def _write_audio_class(writer: XmlLineWriter, cue: Cue) -> None:
    """Write the class as a term, so that no reader takes it for a spoken word."""
    writer.write_header(cue.confidence)
    writer.add_line(f'<StructuralUnit href="{profile.STRUCTURAL_TERM_PREFIX}{cue.text}"/>')
    _write_cue_annotations(writer, cue)
    writer.add_line(writer.format_media_time(cue.span))
    if cue.text == AudioClass.SILENCE:
        writer.add_line('<AudioDescriptor xsi:type="SilenceType"/>')


def write_audio_track(writer: XmlLineWriter, track: Track) -> None:
    def write_cue(cue: Cue) -> None:
        writer.open_element(f'<AudioSegment id="{writer.register_id(cue.id)}">')
        if track.kind is TrackKind.AUDIO and cue.text in profile.AUDIO_CLASS_TERMS:
            _write_audio_class(writer, cue)
        else:
            _write_cue_text(writer, cue, track)
            writer.add_line(writer.format_media_time(cue.span))
        writer.close_elements("AudioSegment")

    writer.open_element('<Description xsi:type="ContentEntityType">')
    writer.open_element('<MultimediaContent xsi:type="AudioType">')
    writer.open_element("<Audio>")
    writer.open_element(f"<TemporalDecomposition{_format_decomposition_attributes(writer, track)}>")
    for cue in track.cues:
        writer.write_cached(cue, write_cue, ("AudioSegment", track.kind, track.language))
    writer.close_elements("TemporalDecomposition", "Audio", "MultimediaContent", "Description")


def write_region_track(writer: XmlLineWriter, track: Track) -> None:
    is_video_text = _get_cue_element(track) is CueElement.VIDEO_TEXT_REGION
    type_attribute = ' xsi:type="VideoTextType"' if is_video_text else ""

    def write_cue(cue: Cue) -> None:
        attributes = type_attribute and type_attribute + format_attributes(textType=cue.text_type)
        writer.open_element(f'<MovingRegion id="{writer.register_id(cue.id)}"{attributes}>')
        if is_video_text:
            writer.write_header(cue.confidence, word_settings=format_word_settings(cue))
            _write_cue_annotations(writer, cue)
        else:
            _write_cue_text(writer, cue, track)
        writer.add_line(f"<SpatioTemporalLocator>{writer.format_media_time(cue.span)}</SpatioTemporalLocator>")
        if is_video_text:
            writer.add_line(format_element("Text", cue.text, **{"xml:lang": cue.language or track.language}))
        writer.close_elements("MovingRegion")

    writer.open_element(f"<SpatioTemporalDecomposition{_format_decomposition_attributes(writer, track)}>")
    for cue in track.cues:
        writer.write_cached(cue, write_cue, ("MovingRegion", track.kind, track.language))
    writer.close_elements("SpatioTemporalDecomposition")


def is_audio_track(track: Track, media: Media) -> bool:
    """Return whether the cues of `track` are audio segments. An audio recording has no regions."""
    return media.is_audio_only or _get_cue_element(track) is CueElement.AUDIO_SEGMENT


def _get_cue_element(track: Track) -> CueElement:
    return TRACK_KIND_SPECS[track.kind].cue_element
