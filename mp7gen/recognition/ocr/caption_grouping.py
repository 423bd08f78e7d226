"""Group the reliable text lines that appear and disappear together into captions, in reading order."""

from bisect import bisect_left
from statistics import fmean

from mp7gen.model import TextType
from mp7gen.recognition.base import RecognizedSegment
from mp7gen.recognition.ocr.line_merging import merge_misread_lines, merge_repeated_signs, remove_duplicate_lines
from mp7gen.recognition.ocr.ocr_model import TextBox
from mp7gen.recognition.ocr.rolling_credits import build_credits, fit_roll
from mp7gen.recognition.ocr.text_direction import join_row
from mp7gen.recognition.ocr.tracked_line import TrackedLine, are_similar, fold_to_alphanumeric

# Leaves, fences and faces are recognised as a few characters, but seldom as the same ones twice. The strict threshold
# applies to short lines, and to lines whose text was recognised only once.
MIN_CONFIDENCE, STRICT_MIN_CONFIDENCE = 0.85, 0.97
MAX_SHORT_LINE_CHARACTERS = 3
GROUPING_TOLERANCE_SECONDS = 0.4
MAX_ROW_DISTANCE = 2.5  # in line heights
MAX_SIGN_LEAD_SECONDS = 10  # how much earlier than a line a sign with the same text may start


def _is_reliable(line: TrackedLine) -> bool:
    normalized_text = fold_to_alphanumeric(line.text)
    agreement_count = line.count_recognitions(line.text)
    if len(normalized_text) <= MAX_SHORT_LINE_CHARACTERS:
        return (
            line.sighting_count > 3
            and agreement_count > 1
            and line.confidence >= STRICT_MIN_CONFIDENCE
            and len(set(normalized_text)) > 1
        )
    min_confidence = MIN_CONFIDENCE if agreement_count > 1 else STRICT_MIN_CONFIDENCE
    return line.sighting_count > 1 and line.confidence >= min_confidence


def _get_order_key(line: TrackedLine) -> tuple[float, float]:
    return line.start, line.get_box_at(line.start).y


def _are_adjacent(line: TrackedLine, other: TrackedLine, text_type: TextType) -> bool:
    a, b = (text_line.get_box_at(max(line.start, other.start)) for text_line in (line, other))
    height = max(a.height, b.height)
    if text_type is TextType.SCENE and are_similar(line.text, other.text):
        return False  # two boards with the same advertisement
    is_same_row = abs(a.y - b.y) < height / 2  # at any distance, such as a role and its actor in the credits
    return (is_same_row and text_type is TextType.SUPERIMPOSED) or (
        abs(a.y - b.y) < MAX_ROW_DISTANCE * height and abs(a.x - b.x) < (a.width + b.width) / 2 + height
    )


def _join_in_reading_order(lines: list[TrackedLine]) -> str:
    latest_start = max(line.start for line in lines)
    rows: list[list[tuple[TextBox, str]]] = []
    boxes_and_texts = [(line.get_box_at(latest_start), line.text) for line in lines]
    for box, text in sorted(boxes_and_texts, key=lambda box_and_text: box_and_text[0].y):
        if not rows or box.y - rows[-1][0][0].y > box.height / 2:
            rows.append([])
        rows[-1].append((box, text))
    return "\n".join(join_row([text for _, text in sorted(row)]) for row in rows)


def build_captions(lines: list[TrackedLine], video_end_seconds: float) -> list[RecognizedSegment]:
    """Return the captions, credits and signs that `lines` form. A line that never ends lasts to `video_end_seconds`."""
    reliable_lines = list(filter(_is_reliable, merge_misread_lines(lines, video_end_seconds)))
    reliable_lines = remove_duplicate_lines(reliable_lines, video_end_seconds)
    roll_by_line = {line: rolling for line in reliable_lines if (rolling := fit_roll(line))}
    other_lines = [line for line in reliable_lines if line not in roll_by_line]
    type_by_line = _classify_lines(other_lines, video_end_seconds)
    captions, signs = (
        _build_segments([line for line in other_lines if type_by_line[line] is text_type], text_type, video_end_seconds)
        for text_type in (TextType.SUPERIMPOSED, TextType.SCENE)
    )
    return [*captions, *build_credits(list(roll_by_line.values()), video_end_seconds), *merge_repeated_signs(signs)]


def _classify_lines(lines: list[TrackedLine], video_end_seconds: float) -> dict[TrackedLine, TextType]:
    """Return each line's type. A still line in a still picture is superimposed, unless it belongs to a sign.

    It belongs to a sign that has the same text at the same time, or that appears and disappears with it.
    """
    type_by_line = {line: line.motion.classify() for line in lines}
    signs = sorted((line for line in lines if type_by_line[line] is TextType.SCENE), key=lambda line: line.start)
    sign_starts = [sign.start for sign in signs]

    def infer_type(line: TrackedLine) -> TextType:
        end = line.end or video_end_seconds
        first_index = bisect_left(sign_starts, line.start - MAX_SIGN_LEAD_SECONDS)
        for sign in signs[first_index : bisect_left(sign_starts, end)]:
            sign_end = sign.end or video_end_seconds
            has_same_extent = max(abs(sign.start - line.start), abs(sign_end - end)) <= GROUPING_TOLERANCE_SECONDS
            if (has_same_extent and sign.motion.is_clipped) or (
                line.start < sign_end and sign.count_recognitions(line.text)
            ):
                return TextType.SCENE
        return TextType.SUPERIMPOSED

    return {line: text_type or infer_type(line) for line, text_type in type_by_line.items()}


def _build_segments(lines: list[TrackedLine], text_type: TextType, video_end_seconds: float) -> list[RecognizedSegment]:
    """Return one segment per group of adjacent `lines`, in order of start time and then from the top."""
    closed_groups: list[list[TrackedLine]] = []
    open_groups: list[list[TrackedLine]] = []
    for line in sorted(lines, key=_get_order_key):
        closed_groups += [group for group in open_groups if line.start - group[0].start > GROUPING_TOLERANCE_SECONDS]
        open_groups = [group for group in open_groups if line.start - group[0].start <= GROUPING_TOLERANCE_SECONDS]
        matching_groups = [
            group
            for group in open_groups
            if abs((group[0].end or video_end_seconds) - (line.end or video_end_seconds)) <= GROUPING_TOLERANCE_SECONDS
            and any(_are_adjacent(line, other, text_type) for other in group)
        ]
        open_groups = [group for group in open_groups if group not in matching_groups]
        open_groups.append([*(other for group in matching_groups for other in group), line])
    return [
        RecognizedSegment(
            min(line.start for line in group),
            max(line.end or video_end_seconds for line in group),
            _join_in_reading_order(group),
            fmean(line.confidence for line in group),
            text_type=text_type,
        )
        for group in sorted((*closed_groups, *open_groups), key=lambda group: min(map(_get_order_key, group)))
    ]
