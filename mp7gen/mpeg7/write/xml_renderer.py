"""Render the model as MPEG-7 XML, without preserved unknown content. A description always gives the same bytes."""

from collections.abc import Callable, Sequence

from mp7gen.model import (
    Cluster,
    Description,
    Group,
    Keyframe,
    MicroSegment,
    Shot,
    Span,
    Stretch,
    StretchKind,
    Transition,
)
from mp7gen.model.segments import Segment
from mp7gen.mpeg7 import baseline_settings, profile
from mp7gen.mpeg7.audio_waveform import format_waveform
from mp7gen.mpeg7.coverage import find_coverage_flaws
from mp7gen.mpeg7.markup import format_attributes, format_element
from mp7gen.mpeg7.title_record import format_title_settings
from mp7gen.mpeg7.write import descriptor_writer, track_writer
from mp7gen.mpeg7.write.line_writer import RenderCache, XmlLineWriter
from mp7gen.mpeg7.write.media_writer import format_inline_media, write_media_information
from mp7gen.mpeg7.write.metadata_writer import write_creation_information, write_custom_fields


def render_xml(description: Description, *, strict: bool = True, cache: RenderCache | None = None) -> bytes:
    """Render `description`. If `strict` is set, raise `ValueError` where it breaks the profile's rules.

    The shots and cues in `cache` are not rendered again. A strict rendering replaces its contents with its own.
    """
    renderer = _DescriptionRenderer(description, cache, strict=strict)
    xml = renderer.render_document()
    if strict and cache is not None:
        cache.clear()
        cache.update(renderer.rendered_segments)
    return xml


class _DescriptionRenderer(XmlLineWriter):
    """Render one description's document, from the root element down to the keyframes."""

    def __init__(self, description: Description, cache: RenderCache | None, *, strict: bool) -> None:
        super().__init__(description.media.frame_rate, strict=strict, cache=cache)
        self.description = description
        self.shot_ids: set[str] = set()
        self.content_tag = "Audio" if description.media.is_audio_only else "Video"
        self.segment_tag = f"{self.content_tag}Segment"
        # Another tool's segments may have gaps or overlaps, which the XML then declares. mp7gen's must not.
        self.requires_full_coverage = profile.is_mp7gen_tool(description.tool)

    def render_document(self) -> bytes:
        description = self.description
        self.add_line('<?xml version="1.0" encoding="UTF-8"?>')
        self.open_element(f'<Mpeg7 xmlns="{profile.NAMESPACE}" xmlns:xsi="{profile.XSI_NAMESPACE}">')
        self.open_element("<DescriptionMetadata>")
        self.add_line(format_element("Version", profile.FORMAT_VERSION))
        self.write_instrument(None, description.tool, description.settings)
        if description.baseline:
            self.write_instrument("baseline", "baseline", baseline_settings.serialize_baseline(description.baseline))
        for track in description.tracks:
            track_writer.write_track_instrument(self, track)
        self.close_elements("DescriptionMetadata")
        self.write_video()
        if description.index:
            self.open_element('<Description xsi:type="ContentEntityType">')
            self.open_element('<MultimediaContent xsi:type="MultimediaCollectionType">')
            self.open_element('<Collection xsi:type="SegmentCollectionType" name="index">')
            for cluster in description.index:
                self.write_cluster(cluster)
            self.close_elements("Collection", "MultimediaContent", "Description")
        for track in description.tracks:
            if track.cues and track_writer.is_audio_track(track, description.media):
                track_writer.write_audio_track(self, track)
        self.close_elements("Mpeg7")
        self.lines.append("")
        return "\n".join(self.lines).encode()

    def write_video(self) -> None:
        description = self.description
        rate, span = description.media.frame_rate, description.span
        time_unit = f"PT{rate.denominator}N{rate.numerator}F" if rate else None
        self.open_element('<Description xsi:type="ContentEntityType">')
        self.open_element(f'<MultimediaContent xsi:type="{self.content_tag}Type">')
        self.open_element(f"<{self.content_tag}{format_attributes(id=profile.VIDEO_ID, mediaTimeUnit=time_unit)}>")
        write_media_information(self, description.media, description.metadata)
        self.add_line(f'<StructuralUnit href="{profile.STRUCTURAL_TERM_PREFIX}{self.content_tag.lower()}"/>')
        write_creation_information(self, description)
        self.write_annotations(description.metadata.annotations)
        write_custom_fields(self, description.metadata)
        self.add_line(self.format_media_time(span))
        if description.waveform and description.media.is_audio_only:
            self.add_line(format_waveform(description.waveform))
        self.write_decomposition(
            "table of contents", span, description.scenes, lambda scene: self.write_group(scene, "scene")
        )
        self.write_decomposition("transitions", span, description.transitions, self.write_transition_or_stretch)
        self.write_decomposition("stretches", span, description.stretches, self.write_transition_or_stretch)
        for track in description.tracks:
            if track.cues and not track_writer.is_audio_track(track, description.media):
                track_writer.write_region_track(self, track)
        self.close_elements(self.content_tag, "MultimediaContent", "Description")

    def write_decomposition[SegmentT: Segment](
        self, criteria: str, parent_span: Span, segments: Sequence[SegmentT], write_segment: Callable[[SegmentT], None]
    ) -> None:
        if not segments:
            return
        is_contiguous = criteria in profile.CONTIGUOUS_CRITERIA
        coverage = {"gap": "false" if is_contiguous else "true", "overlap": "false"}
        for flaw in find_coverage_flaws(parent_span, [segment.span for segment in segments], in_order=is_contiguous):
            segment = segments[flaw.segment_index]
            if flaw.kind == "outside" and isinstance(segment, Stretch) and segment.kind is StretchKind.LOST:
                continue
            if self.strict and (flaw.kind == "outside" or (is_contiguous and self.requires_full_coverage)):
                raise ValueError(f"{segment.id} {flaw.cause}")
            coverage[flaw.kind] = "true"
        self.open_element(
            f'<TemporalDecomposition criteria="{criteria}" gap="{coverage["gap"]}" overlap="{coverage["overlap"]}">'
        )
        for segment in segments:
            write_segment(segment)
        self.close_elements("TemporalDecomposition")

    def open_segment(self, segment: Segment, term: str, *, locator_xml: str = "") -> str:
        """Write a segment's start tag and its children up to `MediaTime`. Return the `MediaTime` XML."""
        self.open_element(f'<{self.segment_tag} id="{self.register_id(segment.id)}">')
        title = None
        if isinstance(segment, Group | Shot):
            self.write_header(
                segment.confidence,
                confirmed=segment.confirmed,
                title_settings=format_title_settings(segment) if isinstance(segment, Group) else (),
            )
            title = segment.display_title if isinstance(segment, Group) else segment.title
        self.add_line(locator_xml)
        self.add_line(f'<StructuralUnit href="{profile.STRUCTURAL_TERM_PREFIX}{term}"/>')
        if title:
            self.add_line(
                f"<CreationInformation><Creation>{format_element('Title', title)}</Creation></CreationInformation>"
            )
        self.write_annotations(segment.annotations)
        media_time_xml = self.format_media_time(segment.span)
        self.add_line(media_time_xml)
        return media_time_xml

    def write_group(self, group: Group, term: str) -> None:
        self.open_segment(group, term)
        self.write_decomposition("shots", group.span, group.children, self.write_group_child)
        self.close_elements(self.segment_tag)

    def write_group_child(self, child: Group | Shot) -> None:
        if isinstance(child, Group):
            self.write_group(child, "group")
        else:
            self.shot_ids.add(child.id)
            self.write_cached(child, self.write_shot, (self.segment_tag, self.requires_full_coverage))

    def write_shot(self, shot: Shot) -> None:
        self.open_segment(shot, "shot")
        if shot.colour:
            self.add_line(descriptor_writer.format_gof_gop_color(shot.colour))
        if shot.activity:
            self.add_line(descriptor_writer.format_motion_activity(shot.activity))
        self.write_decomposition("camera motion", shot.span, shot.micro_segments, self.write_micro_segment)
        self.write_decomposition("keyframes", shot.span, shot.keyframes, self.write_keyframe)
        self.close_elements(self.segment_tag)

    def write_micro_segment(self, micro_segment: MicroSegment) -> None:
        media_time_xml = self.open_segment(micro_segment, "microsegment")
        self.add_line(descriptor_writer.format_camera_motion(micro_segment.moves, media_time_xml))
        self.close_elements(self.segment_tag)

    def write_keyframe(self, keyframe: Keyframe) -> None:
        histograms = (
            format_inline_media(profile.HISTOGRAMS_MEDIA_TYPE, keyframe.histograms) if keyframe.histograms else ""
        )
        self.open_segment(keyframe, "keyframe", locator_xml=histograms)
        for descriptor in descriptor_writer.format_keyframe_descriptors(keyframe):
            self.add_line(descriptor)
        self.close_elements(self.segment_tag)

    def write_transition_or_stretch(self, segment: Transition | Stretch) -> None:
        self.open_segment(segment, segment.kind)
        self.close_elements(self.segment_tag)

    def write_cluster(self, cluster: Cluster) -> None:
        self.open_element(f'<SegmentCollection id="{self.register_id(cluster.id)}">')
        for shot_id in cluster.shot_ids:
            if shot_id not in self.shot_ids and self.strict:
                raise ValueError(f"{cluster.id} refers to {shot_id!r}, which is not a shot")
            self.add_line(f"<SegmentRef{format_attributes(idref=shot_id)}/>")
        for child_cluster in cluster.clusters:
            self.write_cluster(child_cluster)
        self.close_elements("SegmentCollection")
