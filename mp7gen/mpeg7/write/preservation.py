"""Preserve the elements, attributes and comments that the model cannot represent, each with its segment.

This is a three-way merge. `source` is the document that was read, `base` is what mp7gen would write for the description
read from it, and `target` is the document being written. Whatever is in `source` but not in `base` is moved into
`target`.
"""

from collections.abc import Mapping, Sequence

from lxml import etree

from mp7gen.model import Original
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, get_local_name, is_mp7gen_document, normalize_namespace, parse_xml
from mp7gen.mpeg7.read.content_elements import find_main_content, find_mpeg7_root
from mp7gen.mpeg7.read.description_reader import read_parsed_document
from mp7gen.mpeg7.read.descriptor_reader import DESCRIPTOR_READERS, get_descriptor_kind, read_descriptor
from mp7gen.mpeg7.read.metadata_reader import find_metadata_values, read_metadata_value
from mp7gen.mpeg7.read.segment_reader import find_text_elements, is_segment
from mp7gen.mpeg7.read.track_reader import get_instrument_kind
from mp7gen.mpeg7.title_record import TITLE_INSTRUMENT_KIND, is_derived_title
from mp7gen.mpeg7.word_settings import WORDS_INSTRUMENT_KIND
from mp7gen.mpeg7.write import insertion
from mp7gen.mpeg7.write.element_matching import (
    ANNOTATION_TAGS,
    are_elements_equal,
    collect_segment_texts,
    get_stripped_text,
    has_same_markup,
    index_by_id,
    index_by_sibling_key,
    iter_simple_annotations,
)

# The model represents these completely in every notation, so they are regenerated and never copied.
_TIME_TAGS = frozenset({"MediaTime", "TemporalMask", "MediaDuration", "MediaIncrDuration", "MediaTimePoint"})
_TIME_TAGS |= {"MediaRelTimePoint", "MediaRelIncrTimePoint"}
_REGENERATED_TAGS = _TIME_TAGS | {"Version", "SegmentRef", "Setting"}
_REGENERATED_ATTRIBUTES = frozenset(
    {"criteria", "gap", "overlap", "mediaTimeUnit", "mediaTimeBase", "timeUnit", "timeBase"}
)
_REGENERATED_ATTRIBUTES |= {"id", profile.XSI_TYPE, f"{{{profile.XSI_NAMESPACE}}}schemaLocation"}
_ROUNDED_ATTRIBUTES = "aspectRatio", "rate"  # another tool's 1.333 is read and rewritten as 4/3
_CONTAINER_TAGS = frozenset(
    {"CreationInformation", "Creation", "Classification", "Subject", "MediaInformation", "Header"}
)


class ElisionError(Exception):
    """The merge needs the segments that were elided."""


def merge_originals(
    target_xml: bytes,
    originals: Sequence[Original],
    base_xmls: Sequence[bytes],
    source_name: str,
    placeholder_by_id: Mapping[str, str],
) -> bytes:
    """Return `target_xml` with the content of `originals` that their `base_xmls` lack.

    `placeholder_by_id` has the text that replaces each elided segment's content. See `segment_elision.py`.
    """
    originals_to_merge = [
        (original, base_xml)
        for original, base_xml in zip(originals, base_xmls, strict=True)
        if base_xml != original.xml
    ]
    if not originals_to_merge:
        return target_xml
    target = parse_xml(target_xml)
    for title in target.iterfind(".//{*}Creation/{*}Title"):
        title.text = title.text or ""  # <Title></Title> is easier to fill in by hand than <Title/>
    output_root, unmerged_xml = target, insertion.serialize_document(target)
    for original, base_xml in originals_to_merge:
        source = parse_xml(original.xml, keep_comments=True)
        merger = _UnknownContentMerger(
            source,
            parse_xml(base_xml),
            target,
            original,
            source_name,
            placeholder_by_id,
            is_first_original=original is originals[0],
        )
        merged_root = merger.merge_documents()
        output_root = merged_root if output_root is target else output_root
    merged_xml = insertion.serialize_document(output_root)
    # lxml formats empty elements differently, so its output would make every later edit merge the document again.
    return target_xml if merged_xml == unmerged_xml else merged_xml


class _UnknownContentMerger:
    """Move the content of one source document that its base document lacks into the target document.

    In the methods, `source`, `base` and `target` are corresponding elements of the three documents, and `segment` is
    the enclosing segment in the target. `is_reassigned` is set if the content goes to an element other than its own
    counterpart, such as the segment that replaced a deleted one, or if it comes from any original but the first.
    """

    def __init__(
        self,
        source: Element,
        base: Element,
        target: Element,
        original: Original,
        source_name: str,
        placeholder_by_id: Mapping[str, str],
        *,
        is_first_original: bool,
    ) -> None:
        self._comments = insertion.CommentRelocator(source)
        self._source_document = source
        self._source = find_mpeg7_root(source, source_name)
        self._base, self._target = base, target
        self._namespace_by_prefix = insertion.collect_namespace_prefixes(source)
        self._has_current_namespace = etree.QName(self._source).namespace == profile.NAMESPACE
        self._is_mp7gen_source = is_mp7gen_document(self._source)
        self._base_by_id, self._target_by_id = index_by_id(base), index_by_id(target)
        source_by_id = index_by_id(self._source)
        # Reading sets each segment's `id` to its id in the model. It is slow, and needless if they are equal already.
        model_ids = [element_id for element_id in source_by_id if element_id in self._base_by_id]
        has_model_ids = self._is_mp7gen_source and model_ids == list(self._base_by_id)
        # A wrapper can change the prefixes of the target's elements.
        if placeholder_by_id and not (
            has_model_ids
            and self._source is source
            and set(placeholder_by_id.items()) <= {(key, element.text) for key, element in source_by_id.items()}
        ):
            raise ElisionError
        if not has_model_ids:
            read_parsed_document(source, source_name)
            source_by_id = index_by_id(self._source)
        normalize_namespace(self._source)
        self._id_mapping, self._is_first_original = original.id_mapping, is_first_original
        self._moved_elements: set[Element] = set()
        self._source_video = find_main_content(self._source)
        # Index the source elements that correspond to a part of the model, and the ancestors that only contain them.
        self._model_id_by_element = {
            node: element_id for element_id, node in source_by_id.items() if element_id in self._base_by_id
        }
        if self._source_video is not None:
            self._model_id_by_element[self._source_video] = profile.VIDEO_ID
        self._first_model_descendant: dict[Element, Element] = {}
        for element in self._model_id_by_element:
            for ancestor in element.iterancestors():
                if (
                    ancestor in self._model_id_by_element
                    or self._first_model_descendant.setdefault(ancestor, element) is not element
                ):
                    break

    def merge_documents(self) -> Element:
        """Merge, and return the root of the output: the target, or the source's wrapper with the target inside it."""
        if self._source in self._model_id_by_element:  # the source's root element is itself a segment
            self._merge_segment(self._source, self._target_by_id[profile.VIDEO_ID])
        else:
            self._merge_attributes(self._source, self._base, self._target)
            self._merge_children(
                self._source, self._base, self._target, self._target_by_id[profile.VIDEO_ID], is_reassigned=False
            )
        self._comments.restore_comments(self._target)
        insertion.register_namespace_prefixes(self._target, self._namespace_by_prefix)
        if (wrapper := self._source.getparent()) is None or not self._is_first_original:
            return self._target
        self._target.tail = self._source.tail
        wrapper.replace(self._source, self._target)  # such as METS
        return self._source_document

    def _find_target_element(self, element: Element) -> Element | None:
        """Return the target element that corresponds to the source `element` or has replaced it, or None."""
        model_id = self._model_id_by_element.get(element, "")
        return self._target_by_id.get(self._id_mapping.get(model_id, model_id))

    def _merge_segment(self, source: Element, enclosing_segment: Element) -> None:
        """Merge one source segment. If it has no counterpart in the target, its content goes to `enclosing_segment`."""
        model_id, target = self._model_id_by_element.get(source, ""), self._find_target_element(source)
        base = self._base_by_id.get(model_id)
        self._comments.set_target(source, enclosing_segment if target is None else target, is_inside=target is None)
        if base is not None and not self._comments.has_comments(source) and has_same_markup(source, base):
            return
        is_reassigned = target is None or target.get("id") != model_id or not self._is_first_original
        target = enclosing_segment if target is None else target
        self._merge_attributes(source, base, target)
        segment = target if get_local_name(target.tag) in insertion.SEGMENT_TAGS else enclosing_segment
        self._merge_children(source, base, target, segment, is_reassigned)

    def _merge_children(
        self, source: Element, base: Element | None, target: Element, segment: Element, is_reassigned: bool
    ) -> None:
        """Merge the children of `source` into `target`, which is `segment` or one of its descendants."""
        structural_children = [child for child in source if self._is_structural(child)]
        source_children = index_by_sibling_key(child for child in source if not self._is_structural(child))
        base_children = index_by_sibling_key(
            child for child in (() if base is None else base) if not insertion.is_structural(child)
        )
        target_children = index_by_sibling_key(child for child in target if not insertion.is_structural(child))
        for key, child in source_children.items():
            self._merge_child(
                child, base_children.get(key), target_children.get(key), target, segment, base, is_reassigned
            )
        for child in structural_children:
            if child in self._model_id_by_element or is_segment(child):
                self._merge_segment(child, segment)
            else:
                self._merge_segment_container(child, target, segment, is_reassigned)

    def _is_structural(self, element: Element) -> bool:
        """Return whether the source `element` is a part of the model or a segment, or contains one."""
        if element in self._model_id_by_element or element in self._first_model_descendant:
            return True
        return is_segment(element) or (
            get_local_name(element.tag) in insertion.DECOMPOSITION_TAGS and any(map(is_segment, element))
        )

    def _merge_segment_container(
        self, source: Element, target_parent: Element, segment: Element, is_reassigned: bool
    ) -> None:
        """Merge a decomposition, or another element that only contains segments."""
        first_descendant = source
        while first_descendant in self._first_model_descendant:
            first_descendant = self._first_model_descendant[first_descendant]

        def find_matching_ancestor(element: Element | None) -> Element | None:
            return None if element is None else next(element.iterancestors(str(source.tag)), None)

        base = find_matching_ancestor(self._base_by_id.get(self._model_id_by_element.get(first_descendant, "")))
        target = find_matching_ancestor(self._find_target_element(first_descendant))
        self._comments.set_target(source, target_parent if target is None else target, is_inside=target is None)
        if target is not None:
            self._merge_attributes(source, base, target)
        self._merge_children(
            source, base, target_parent if target is None else target, segment, is_reassigned or target is None
        )

    def _merge_child(
        self,
        source: Element,
        base: Element | None,
        target: Element | None,
        target_parent: Element,
        segment: Element,
        base_parent: Element | None,
        is_reassigned: bool,
    ) -> None:
        """Merge one non-structural element: skip it, merge it recursively, move it, or keep it as a comment."""
        tag = get_local_name(source.tag)
        self._comments.set_target(source, target_parent if target is None else target, is_inside=target is None)
        if base is not None and are_elements_equal(source, base) and not self._comments.has_comments(source):
            return
        if tag == "Instrument" and get_instrument_kind(source) in (WORDS_INSTRUMENT_KIND, TITLE_INSTRUMENT_KIND):
            return  # It may describe words or a title that have since been deleted.
        if tag == "Title" and is_derived_title(source):
            return  # A copy without its record would be read as a person's title.
        if tag in ANNOTATION_TAGS:
            self._merge_annotation(source, target_parent, segment, base_parent, is_reassigned)
        elif base is not None and target is not None and read_metadata_value(source):
            # The source's form is more detailed, such as a creator whose name has several parts.
            index = target_parent.index(target)
            insertion.remove_element(target)
            self._move_to_target(target_parent, source, index)
        elif tag == "StructuralUnit" and not source.get("href", "").startswith(profile.STRUCTURAL_TERM_PREFIX):
            insertion.append_as_comment(target_parent, source)
        elif self._is_regenerated(source, tag, base):
            if target is not None:
                self._merge_attributes(source, base, target)
        elif tag in _CONTAINER_TAGS or (base is not None and target is not None):
            self._merge_element(source, base, target, target_parent, segment, is_reassigned)
        elif base is not None:  # deliberately deleted, but any unknown content inside it is kept
            self._preserve_deleted_as_comment(source, base, target_parent)
        elif not any(are_elements_equal(source, sibling) for sibling in target_parent.iterchildren(str(source.tag))):
            is_invalid_descriptor = get_descriptor_kind(source) in DESCRIPTOR_READERS
            is_allowed = self._is_mp7gen_source or insertion.is_child_allowed(target_parent, source)
            if is_invalid_descriptor or not is_allowed:
                insertion.append_as_comment(target_parent, source)
            else:
                self._remove_generated_copies(source, segment)
                self._move_to_target(target_parent, source)
                self._remove_duplicate_values(source, segment)

    def _remove_duplicate_values(self, source: Element, segment: Element) -> None:
        """Remove mp7gen's generated copies of the locations and keywords that `source` groups differently."""
        source_values = {
            (descendant.tag, read_metadata_value(descendant))
            for descendant in source.iterdescendants("{*}Location", "{*}Keyword")
        }
        for element, value in find_metadata_values(segment).items() if source_values else ():
            is_generated = self._moved_elements.isdisjoint([element, *element.iterancestors()])
            if is_generated and (element.tag, value) in source_values:
                insertion.prune_element(element, segment)

    def _preserve_deleted_as_comment(self, source: Element, base: Element, target_parent: Element) -> None:
        """Keep a deleted element as a comment if it contains any tag that `base` does not."""
        base_tags = {element.tag for element in base.iter()}
        if any(element.tag not in base_tags for element in source.iter()):
            insertion.append_as_comment(target_parent, source)

    def _is_regenerated(self, source: Element, tag: str, base: Element | None) -> bool:
        """Return whether the writer regenerates `source` from the model, so that only its attributes need merging."""
        if tag in _REGENERATED_TAGS or (tag == "MediaLocator" and source.getparent() is self._source_video):
            return True
        if base is not None and self._has_current_namespace and tag in ("VisualDescriptor", "SpatioTemporalLocator"):
            return get_descriptor_kind(source) == "CameraMotion"
        kind = get_descriptor_kind(source)
        return kind == "CameraMotion" or (base is None and read_descriptor(kind, source) is not None)

    def _merge_element(
        self,
        source: Element,
        base: Element | None,
        target: Element | None,
        target_parent: Element,
        segment: Element,
        is_reassigned: bool,
    ) -> None:
        """Merge `source` into `target` recursively. If `target` is None, create it, unless it would be empty."""
        is_created = target is None
        if target is None:
            target = etree.Element(source.tag, {key: value for key, value in source.items() if key == profile.XSI_TYPE})
            insertion.insert_element(target_parent, target)
        self._merge_attributes(source, base, target)
        if (
            base is not None
            and not len(target)
            and get_stripped_text(target) == get_stripped_text(base)
            and not is_reassigned
        ):
            # Keep the source's text, such as a date with a time of day, which the model omits.
            target.text = source.text if get_stripped_text(source) else target.text
        self._merge_children(source, base, target, segment, is_reassigned)
        insertion.ensure_creation_title(target)
        if is_created and not (
            get_stripped_text(target) or any(len(child) or get_stripped_text(child) or child.attrib for child in target)
        ):
            insertion.remove_element(target)
        else:
            self._comments.set_target(source, target)

    def _merge_attributes(self, source: Element, base: Element | None, target: Element) -> None:
        """Copy the attributes that differ between `source` and `base`, unless regenerated or changed in `target`."""
        is_structural = self._is_structural(source) or get_local_name(source.tag) in _TIME_TAGS
        for name, value in source.items():
            base_value = None if base is None else base.get(name)
            is_regenerated = name in _REGENERATED_ATTRIBUTES and (is_structural or name != "id")
            if (
                value != base_value
                and target.get(name) == base_value
                and not is_regenerated
                and name not in _ROUNDED_ATTRIBUTES
            ):
                target.set(name, value)

    def _merge_annotation(
        self,
        source: Element,
        target_parent: Element,
        segment: Element,
        base_parent: Element | None,
        is_reassigned: bool,
    ) -> None:
        """Move a title, abstract or annotation to the target, without the texts that were deleted since it was read."""
        if not is_reassigned and base_parent is not None:
            base_segment = next(
                (ancestor for ancestor in (base_parent, *base_parent.iterancestors()) if ancestor.get("id")), segment
            )
            deleted_texts = collect_segment_texts(base_segment) - collect_segment_texts(segment)
            for text_element in find_text_elements(source):
                if get_stripped_text(text_element) in deleted_texts and insertion.prune_element(text_element, source):
                    return
        if not any(are_elements_equal(source, sibling) for sibling in target_parent.iterchildren(str(source.tag))):
            self._move_to_target(target_parent, source, self._remove_generated_copies(source, segment))

    def _move_to_target(self, target_parent: Element, source: Element, index: int | None = None) -> None:
        self._moved_elements.add(source)
        self._comments.set_target(source, source)
        insertion.insert_element(target_parent, source, index)

    def _remove_generated_copies(self, source: Element, segment: Element) -> int | None:
        """Remove mp7gen's generated copies of the texts in `source` from `segment`.

        Return the child index of a removed copy with the same tag as `source`, or None.
        """
        texts, index = set(map(get_stripped_text, find_text_elements(source))), None
        generated = [element for element in iter_simple_annotations(segment) if element not in self._moved_elements]
        for copy in generated:
            is_comparable = copy.tag == source.tag or get_local_name(copy.tag) == "TextAnnotation"
            if is_comparable and "".join(copy.itertext()).strip() in texts:
                parent = copy.getparent()
                index = parent.index(copy) if parent is not None and copy.tag == source.tag else index
                insertion.remove_element(copy)
        return index
