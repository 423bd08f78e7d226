"""Read the video clips of an OpenTimelineIO (OTIO) file, which is JSON. Fields that no edit needs are not validated."""

import json
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import decode_text

# The newest version of each schema that may contain clips or be a clip. "Sequence" is the former name of "Track".
_MAX_VERSION_BY_SCHEMA = {
    "Clip": 2,
    **dict.fromkeys(("Timeline", "Stack", "Track", "Sequence", "Composition"), 1),
    **dict.fromkeys(("SerializableCollection", "SerializeableCollection"), 1),
}
_COLLECTION_SCHEMAS = "SerializableCollection", "SerializeableCollection"
_SKIPPED_ITEM_SCHEMAS = "Gap", "Filler", "Transition", "Item", "Composable"
# OpenTimelineIO accepts these literals, and `json` does not. Strings are matched so that their text is skipped.
_STRING_OR_NONFINITE_PATTERN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(\bInf\b|-NaN\b)')
_JSON_SPELLINGS = {"Inf": "Infinity", "-NaN": "NaN"}
_JSON_TYPE_NAMES: dict[type, str] = {dict: "an object", list: "an array", str: "a string"}
_MAX_TIME_VALUE = 1e18
_MIN_RATE, _MAX_RATE = 1e-3, 1e12  # Premiere counts 254,016,000,000 ticks per second.
_MAX_PATH_LENGTH = 120


class RationalTime(NamedTuple):
    """A time of `value` units, at `rate` units per second."""

    value: float
    rate: float

    def rescale_value(self, rate: float) -> float:
        return self.value if rate == self.rate else self.value * rate / self.rate

    def subtract(self, other: RationalTime) -> RationalTime:
        """Return the difference at the higher of the two rates."""
        rate = max(self.rate, other.rate)
        return RationalTime(self.rescale_value(rate) - other.rescale_value(rate), rate)


class OtioClip(NamedTuple):
    """A video clip. `start` and `end` (exclusive) are its range in the source media."""

    name: str
    target_url: str  # empty unless the media is a single file
    start: RationalTime
    end: RationalTime
    media_start: RationalTime | None  # the time of the media's first frame, if the file states it
    revision: str = ""  # the token that mp7gen's export put in the clip's metadata


@dataclass(frozen=True, slots=True)
class _Node:
    """A JSON value and its position in the document, which error messages name."""

    value: Any
    parent: _Node | None = None
    path_suffix: str = ""

    def build_error(self, message: str) -> OptionError:
        node: _Node | None = self
        path = ""
        while node and len(path) < _MAX_PATH_LENGTH:
            path = node.path_suffix + path
            node = node.parent
        path = f"...{path.lstrip('.')}" if node and node.parent else path.lstrip(".")
        return OptionError(f"invalid OTIO: {path or 'the top-level value'} {message}")

    def format_value(self) -> str:
        return "nothing" if self.value is None else reprlib.repr(self.value)

    def require_type[Value](self, value_type: type[Value]) -> Value:
        if not isinstance(self.value, value_type):
            raise self.build_error(f"must be {_JSON_TYPE_NAMES[value_type]}, got {self.format_value()}")
        return self.value

    def get_field(self, key: str) -> _Node:
        """Return the field `key` of this object. Its value is None if it is missing."""
        suffix = f".{key}" if key.isidentifier() and len(key) < _MAX_PATH_LENGTH else f"[{reprlib.repr(key)}]"
        return _Node(self.require_type(dict).get(key), self, suffix)

    def get_elements(self) -> list[_Node]:
        return [_Node(value, self, f"[{index}]") for index, value in enumerate(self.require_type(list))]

    def get_text(self, key: str) -> str:
        """Return the string field `key`, or "" if it is missing or null."""
        field = self.get_field(key)
        return "" if field.value is None else field.require_type(str)

    def get_number(self, key: str, minimum: float, maximum: float) -> float:
        field = self.get_field(key)
        if type(field.value) not in (int, float) or not minimum <= field.value <= maximum:
            raise field.build_error(f"must be a number from {minimum:g} to {maximum:g}, got {field.format_value()}")
        return float(field.value)


def is_otio(data: bytes) -> bool:
    """Return whether `data` is a JSON object that names an OTIO schema, in UTF-8 or UTF-16."""
    return re.match(rb'[\s\xef\xbb\xbf\xfe\xff]*\{.*?"OTIO_SCHEMA"', data.replace(b"\0", b""), re.DOTALL) is not None


def read_video_clips(data: bytes, track_kind: str = "Video") -> list[OtioClip]:
    """Return the clips in `data` in document order, except those in a track that is not of `track_kind`.

    Disabled clips are included, and a clip's range is not trimmed to that of the stack or track that contains it.
    Raises `OptionError` if `data` is not valid OTIO.
    """
    document, object_by_id = _parse_json(data)
    return [_parse_clip(clip, object_by_id) for clip in _iter_clip_nodes(_Node(document), track_kind)]


def _parse_json(data: bytes) -> tuple[Any, dict[str, Any]]:
    """Return the document, and those of its objects that others can refer to by id."""
    object_by_id = {}

    def register_object(fields: dict[str, Any]) -> dict[str, Any]:
        if isinstance(object_id := fields.get("OTIO_REF_ID"), str):
            object_by_id[object_id] = fields
        return fields

    try:
        text = decode_text(data)
        if "Inf" in text or "-NaN" in text:
            text = _STRING_OR_NONFINITE_PATTERN.sub(lambda token: _JSON_SPELLINGS.get(token[1], token[0]), text)
        # Converting integers to floats avoids Python's limit on their number of digits.
        return json.loads(text, parse_int=float, object_hook=register_object), object_by_id
    except UnicodeDecodeError as error:
        raise OptionError(f"invalid OTIO: byte {error.start} is not valid {error.encoding.upper()}") from error
    except json.JSONDecodeError as error:
        raise OptionError(f"invalid OTIO: JSON syntax error on line {error.lineno}: {error.msg}") from error
    except RecursionError as error:
        raise OptionError("invalid OTIO: the JSON is nested too deeply") from error


def _parse_schema(node: _Node) -> tuple[str, int]:
    """Return the schema name and version of `node`, such as ("Clip", 2)."""
    field = node.get_field("OTIO_SCHEMA")
    if not (schema_match := re.fullmatch(r"(.+)\.([0-9]{1,9})", field.require_type(str))):
        raise field.build_error(f"must be a name and a version, such as 'Clip.2', got {field.format_value()}")
    name, version = schema_match[1], int(schema_match[2])
    if version > _MAX_VERSION_BY_SCHEMA.get(name, version):
        raise field.build_error(f"must be {name}.{_MAX_VERSION_BY_SCHEMA[name]} or older, got {field.value}")
    return name, version


def _iter_clip_nodes(root: _Node, track_kind: str) -> Iterator[_Node]:
    """Walk the document depth first. An explicit stack keeps deep nesting from exceeding the recursion limit."""
    pending = [(root, "", track_kind)]  # node, schema of its parent, track kind of its parent
    while pending:
        node, parent_schema, parent_kind = pending.pop()
        schema, _ = _parse_schema(node)
        if schema == "Clip":
            if parent_kind == track_kind:
                yield node
        elif schema == "Timeline":
            pending.append((node.get_field("tracks"), schema, track_kind))
        elif schema in _MAX_VERSION_BY_SCHEMA:
            kind = node.get_field("kind").require_type(str) if schema in ("Track", "Sequence") else track_kind
            pending += [(child, schema, kind) for child in reversed(node.get_field("children").get_elements())]
        elif parent_schema not in _COLLECTION_SCHEMAS and (node is root or schema not in _SKIPPED_ITEM_SCHEMAS):
            raise node.build_error(f"must be a timeline or a part of one, got the schema {reprlib.repr(schema)}")


def _parse_time(node: _Node) -> RationalTime:
    value = node.get_number("value", -_MAX_TIME_VALUE, _MAX_TIME_VALUE)
    return RationalTime(value, node.get_number("rate", _MIN_RATE, _MAX_RATE))


def _get_media_reference(clip: _Node, object_by_id: dict[str, Any]) -> _Node:
    """Return the active media reference of `clip`, or an empty object if it has none."""
    if _parse_schema(clip)[1] < 2:
        reference = clip.get_field("media_reference")
    else:
        reference = clip.get_field("media_references").get_field(clip.get_text("active_media_reference_key"))
    if reference.value is None:
        return _Node({})
    if reference.get_text("OTIO_SCHEMA") != "SerializableObjectRef.1":
        return reference
    if (object_id := reference.get_text("id")) not in object_by_id:
        message = f"must be the OTIO_REF_ID of a media reference, got {reprlib.repr(object_id)}"
        raise reference.get_field("id").build_error(message)
    return replace(reference, value=object_by_id[object_id])


def _parse_clip(clip: _Node, object_by_id: dict[str, Any]) -> OtioClip:
    reference = _get_media_reference(clip, object_by_id)
    available_range = reference.get_field("available_range")
    source_range = clip.get_field("source_range")
    if source_range.value is None:  # The clip uses all of its media.
        if available_range.value is None:
            raise clip.build_error("must have a source_range, or a media reference with an available_range")
        source_range = available_range
    start = _parse_time(source_range.get_field("start_time"))
    duration = _parse_time(source_range.get_field("duration"))
    return OtioClip(
        name=clip.get_text("name"),
        target_url=reference.get_text("target_url"),
        start=start,
        end=RationalTime(duration.value + start.rescale_value(duration.rate), duration.rate),
        media_start=None if available_range.value is None else _parse_time(available_range.get_field("start_time")),
        revision=_get_revision(clip),
    )


def _get_revision(clip: _Node) -> str:
    match clip.get_field("metadata").value:
        case {"mp7gen": {"revision": str(revision)}}:
            return revision
    return ""
