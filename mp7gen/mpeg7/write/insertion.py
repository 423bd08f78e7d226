"""Insert and remove elements and comments in an XML tree, keeping ISO's child order and the indentation."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from typing import Any

from lxml import etree

from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, get_local_name

SEGMENT_TAGS = frozenset({"Video", "Audio", "VideoSegment", "AudioSegment", "MovingRegion"})
DECOMPOSITION_TAGS = frozenset({"TemporalDecomposition", "SpatioTemporalDecomposition", "MediaSourceDecomposition"})
DECOMPOSITION_TAGS |= {"AnalyticEditingTemporalDecomposition", "SegmentDecomposition"}
_STRUCTURAL_TAGS = (
    SEGMENT_TAGS | DECOMPOSITION_TAGS | {"Description", "MultimediaContent", "Collection", "SegmentCollection"}
)

# The order of each element's children in ISO's schema. An asterisk marks a child that may repeat.
_SEGMENT_CHILDREN = """Header* MediaInformation MediaLocator StructuralUnit CreationInformation CreationInformationRef
    UsageInformation UsageInformationRef TextAnnotation* Semantic* SemanticRef* MatchingHint* PointOfView* Relation*
    MediaTime SpatioTemporalLocator AudioDescriptor* AudioDescriptionScheme*
    VisualDescriptor* VisualDescriptionScheme* VisualTimeSeriesDescriptor*
    GofGopFeature* MultipleView Mosaic* TemporalDecomposition*
    SpatialDecomposition* SpatioTemporalDecomposition* MediaSourceDecomposition* Text"""
_CHILD_ORDER_BY_TAG = dict.fromkeys(SEGMENT_TAGS, _SEGMENT_CHILDREN) | {
    "Mpeg7": "DescriptionProfile DescriptionMetadata Description*",
    "Description": "DescriptionMetadata Relationships* OrderingKey* Affective* MultimediaContent*",
    "CreationInformation": "Header* Creation Classification RelatedMaterial*",
    "Creation": "Header* Title* TitleMedia Abstract* Creator* CreationCoordinates* CreationTool* CopyrightString*",
    "CreationCoordinates": "Location Date",
    "Date": "TimePoint RelTimePoint RelIncrTimePoint Duration IncrDuration",
    "Classification": """Header* Form Genre* Subject Purpose* Language* CaptionLanguage* SignLanguage* Release Target
        ParentalGuidance* MediaReview*""",
    "MediaInformation": "Header* MediaIdentification MediaProfile*",
    "MediaProfile": "Header* ComponentMediaProfile* MediaFormat MediaTranscodingHints MediaQuality MediaInstance*",
    "MediaFormat": """Content Medium FileFormat FileSize System Bandwidth BitRate TargetChannelBitRate ScalableCoding
        VisualCoding AudioCoding SceneCodingFormat GraphicsCodingFormat OtherCodingFormat""",
    "VisualCoding": "Format Pixel Frame ColorSampling",
    "AudioCoding": "Format AudioChannels Sample Emphasis Presentation",
    **dict.fromkeys(
        ("DescriptionMetadata", "Header"),
        """Confidence Version LastUpdate Comment PublicIdentifier* PrivateIdentifier* Creator* CreationLocation
        CreationTime Instrument* Rights Package""",
    ),
}
_CHILD_RANKS_BY_TAG = {
    parent: {name.rstrip("*"): (rank, name.endswith("*")) for rank, name in enumerate(order.split())}
    for parent, order in _CHILD_ORDER_BY_TAG.items()
}


def is_structural(element: Element) -> bool:
    """Return whether an element that mp7gen wrote is a segment or a container of segments."""
    return get_local_name(element.tag) in _STRUCTURAL_TAGS


def is_child_allowed(parent: Element, child: Element) -> bool:
    """Return False if `child` is in the MPEG-7 namespace but ISO's final schema does not allow it in `parent`.

    Draft elements are an example.
    """
    ranks = _CHILD_RANKS_BY_TAG.get(get_local_name(parent.tag))
    return not ranks or get_local_name(child.tag) in ranks or etree.QName(child).namespace != profile.NAMESPACE


def insert_element(parent: Element, child: Element, index: int | None = None) -> None:
    """Insert `child` at `index`, or by default at the last position that ISO's child order allows.

    If ISO allows only one such child and `parent` already has one, `child` is appended as a comment instead.
    """
    ranks, tag = _CHILD_RANKS_BY_TAG.get(get_local_name(parent.tag), {"Header": (-1, True)}), get_local_name(child.tag)
    rank, is_repeatable = ranks.get(tag, (len(ranks), True))
    if not is_repeatable and next(parent.iterchildren(str(child.tag)), None) is not None:
        append_as_comment(parent, child)
        return
    if index is None:
        later_indices = (
            sibling_index
            for sibling_index, sibling in enumerate(parent)
            if isinstance(sibling.tag, str) and ranks.get(get_local_name(sibling.tag), (len(ranks),))[0] > rank
        )
        index = next(later_indices, len(parent))
    _insert_indented(parent, index, child)


def _insert_indented(parent: Element, index: int, child: Element) -> None:
    """Insert `child` at `index`, with the same indentation as the first child of `parent`."""
    indent = parent.text if len(parent) and parent.text and parent.text.isspace() else None
    if index < len(parent) or not len(parent):
        child.tail = indent
    else:
        child.tail, parent[-1].tail = parent[-1].tail, indent
    parent.insert(index, child)


def remove_element(element: Element) -> None:
    parent, previous_sibling = element.getparent(), element.getprevious()
    if previous_sibling is not None:
        previous_sibling.tail = element.tail
    if parent is not None:
        parent.remove(element)


def prune_element(leaf: Element, subtree_root: Element) -> bool:
    """Remove `leaf` and any ancestors below `subtree_root` that it leaves empty. Return whether nothing remains."""
    while leaf is not subtree_root and (parent := leaf.getparent()) is not None:
        remove_element(leaf)
        if len(parent):
            return False
        leaf = parent
    return True


def append_as_comment(parent: Element, element: Element) -> None:
    element_xml = etree.tostring(element, encoding="unicode", with_tail=False)
    for declaration in (f' xmlns="{profile.NAMESPACE}"', f' xmlns:xsi="{profile.XSI_NAMESPACE}"'):
        element_xml = element_xml.replace(declaration, "")
    _insert_indented(parent, len(parent), etree.Comment(f" {element_xml.replace('--', '-&#45;')} "))


def ensure_creation_title(element: Element) -> None:
    """Give a `Creation` element the title that ISO requires. An empty title is kept only if there is no other."""
    if get_local_name(element.tag) == "Creation":
        titles = list(element.iterchildren("{*}Title"))
        for title in titles if any(title.text for title in titles) else ():
            if not title.text and not title.attrib:
                remove_element(title)
        if not titles and len(element):
            insert_element(element, etree.Element(f"{{{profile.NAMESPACE}}}Title"))


def collect_namespace_prefixes(root: Element) -> dict[str, str]:
    """Map each prefix to the URI of its first declaration, so that a nested one never overrides that of `root`."""
    declarations: Any = etree.iterwalk(root, events=("start-ns",))
    namespace_by_prefix: dict[str, str] = {}
    for _, (prefix, uri) in declarations:
        if prefix:
            namespace_by_prefix.setdefault(prefix, uri)
    return namespace_by_prefix


def register_namespace_prefixes(root: Element, namespace_by_prefix: Mapping[str, str]) -> None:
    """Declare the prefixes of non-MPEG-7 namespaces on `root`, and strip MPEG-7 prefixes from `xsi:type` values.

    A prefix is declared even if no element uses it, because an `xsi:type` value may.
    """
    foreign_namespaces = {
        prefix: uri
        for prefix, uri in namespace_by_prefix.items()
        if uri not in (*profile.NAMESPACES, profile.XSI_NAMESPACE)
    }
    has_mpeg7_prefix = any(uri in profile.NAMESPACES for uri in namespace_by_prefix.values())
    for element in root.iter(etree.Element) if has_mpeg7_prefix and len(namespace_by_prefix) > 1 else ():
        prefix, _, type_name = element.get(profile.XSI_TYPE, "").rpartition(":")
        if namespace_by_prefix.get(prefix) in profile.NAMESPACES:
            element.set(profile.XSI_TYPE, type_name)
    etree.cleanup_namespaces(root, top_nsmap=foreign_namespaces, keep_ns_prefixes=[*foreign_namespaces, "xsi"])


def serialize_document(root: Element) -> bytes:
    """Serialize `root` as UTF-8, with an XML declaration and the comments before and after it."""
    top_level_nodes = [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]
    lines = [etree.tostring(node, encoding="UTF-8", with_tail=False) for node in top_level_nodes]
    return b"\n".join([b'<?xml version="1.0" encoding="UTF-8"?>', *lines, b""])


class CommentRelocator:
    """Remove the comments and processing instructions from one document, and reinsert them in another.

    Each is anchored to the element that follows it, or to the end of its parent. It is restored at that anchor's
    target, as recorded by `set_target`.
    """

    def __init__(self, root: Element) -> None:
        self._before_root = [copy(node) for node in root.itersiblings(preceding=True)][::-1]
        self._after_root = [copy(node) for node in root.itersiblings()]
        self._comments_by_anchor: defaultdict[tuple[Element, bool], list[Element]] = defaultdict(list)
        self._elements_with_comments: set[Element] = set()
        self._target_by_element: dict[Element, tuple[Element, bool]] = {}
        self._parent_by_element: dict[Element, Element | None] = {}
        for comment in root.iter(etree.Comment, etree.ProcessingInstruction):
            next_element = next(comment.itersiblings(etree.Element), None)
            anchor = comment.getparent() if next_element is None else next_element
            assert anchor is not None
            self._comments_by_anchor[anchor, next_element is None].append(copy(comment))
            self._elements_with_comments.update(comment.iterancestors())
            self._parent_by_element.update((node, node.getparent()) for node in (anchor, *anchor.iterancestors()))
        etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)

    def has_comments(self, element: Element) -> bool:
        """Return whether `element` contained a comment, at any depth."""
        return element in self._elements_with_comments

    def set_target(self, element: Element, target: Element, *, is_inside: bool = False) -> None:
        """Record that the comments anchored to `element` go next to `target`, or into it if `is_inside` is set."""
        if element in self._parent_by_element:
            self._target_by_element[element] = target, is_inside

    def restore_comments(self, root: Element) -> None:
        for (anchor, is_at_end), comments in self._comments_by_anchor.items():
            target, is_inside = self._find_target(anchor, root)
            parent = target.getparent()
            for comment in comments:
                container = target if is_at_end or is_inside or parent is None else parent
                if is_inside and any(node.tag is comment.tag and node.text == comment.text for node in container):
                    continue
                if container is not target:
                    _insert_indented(container, container.index(target), comment)
                elif len(target) or not target.text:
                    _insert_indented(target, len(target), comment)
                else:
                    comment.tail = None
                    target.append(comment)
        existing_texts = {node.text for node in (*root.itersiblings(), *root.itersiblings(preceding=True))}
        for comment in self._before_root:
            if comment.text not in existing_texts:
                root.addprevious(comment)
        for comment in reversed(self._after_root):
            if comment.text not in existing_texts:
                root.addnext(comment)

    def _find_target(self, anchor: Element, root: Element) -> tuple[Element, bool]:
        """Return (target, is_inside) for `anchor`, or else for its nearest ancestor whose target is under `root`."""
        element: Element | None = anchor
        while element is not None:
            target, is_inside = self._target_by_element.get(element, (element, False))
            if target is root or root in target.iterancestors():
                return target, is_inside or element is not anchor
            element = self._parent_by_element[element]
        return root, True
