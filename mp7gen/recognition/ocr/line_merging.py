"""Merge the tracked lines that are one text: a caption that OCR noise divided, and the repetitions of a sign."""

import re
from collections import Counter
from difflib import SequenceMatcher

from mp7gen.recognition.base import RecognizedSegment
from mp7gen.recognition.ocr.tracked_line import TrackedLine, are_similar, fold_look_alikes, fold_to_alphanumeric

MIN_CAPTION_SECONDS = 0.7  # A shorter variant is a stage of an animation, or a misreading.
MIN_CAPTION_CONFIDENCE = 0.95
MAX_SIGN_GAP_SECONDS = 1.5  # how long a sign may be hidden or blurred within one cue
MIN_SIGN_SIMILARITY, MIN_PART_SIMILARITY = 0.8, 0.7


def _is_established(line: TrackedLine, video_end_seconds: float) -> bool:
    is_confirmed = line.count_recognitions(line.text) > 1 and line.confidence >= MIN_CAPTION_CONFIDENCE
    return is_confirmed and (line.end or video_end_seconds) - line.start > MIN_CAPTION_SECONDS


def _is_misreading(earlier: TrackedLine, later: TrackedLine, video_end_seconds: float) -> bool:
    """Return whether `later`, which replaced `earlier`, has the same text."""
    if fold_look_alikes(earlier.text) == fold_look_alikes(later.text):
        return True
    if not are_similar(earlier.text, later.text):
        return False
    is_established = _is_established(earlier, video_end_seconds) and _is_established(later, video_end_seconds)
    return not is_established or 2 * later.count_recognitions(earlier.text) >= later.count_recognitions(later.text)


def merge_misread_lines(lines: list[TrackedLine], video_end_seconds: float) -> list[TrackedLine]:
    """Return `lines` without those that only continue their predecessor, which is extended in place."""
    merged_by_line: dict[TrackedLine, TrackedLine] = {}
    for line in sorted(lines, key=lambda line: line.start):
        earlier = merged_by_line.get(line.predecessor) if line.predecessor else None
        if earlier and _is_misreading(earlier, line, video_end_seconds):
            earlier.add_recognitions(line.confidences_by_text)
            earlier.end, earlier.sighting_count = line.end, earlier.sighting_count + line.sighting_count
            merged_by_line[line] = earlier
        else:
            merged_by_line[line] = line
    return list(dict.fromkeys(merged_by_line.values()))


def remove_duplicate_lines(lines: list[TrackedLine], video_end_seconds: float) -> list[TrackedLine]:
    """Return `lines` without the fixed lines that are a part of another: detection may divide a row in two ways."""
    duplicates: set[TrackedLine] = set()
    open_lines: list[TrackedLine] = []
    for line in sorted((line for line in lines if line.motion.is_fixed), key=lambda line: line.start):
        open_lines = [other for other in open_lines if (other.end or video_end_seconds) > line.start]
        for other in open_lines:
            part, whole = sorted((line, other), key=lambda line: len(line.text) * line.confidence**2)
            if duplicates.isdisjoint((part, whole)) and _is_part_of(part, whole):
                part_end, whole_end = part.end or video_end_seconds, whole.end or video_end_seconds
                overlap_seconds = min(part_end, whole_end) - line.start
                if are_similar(part.text, whole.text) and overlap_seconds > MIN_CAPTION_SECONDS:
                    whole.start, whole.end = min(part.start, whole.start), max(part_end, whole_end)
                    duplicates.add(part)
                elif overlap_seconds > 0.8 * (part_end - part.start):
                    duplicates.add(part)
        open_lines.append(line)
    return [line for line in lines if line not in duplicates]


def _is_part_of(part: TrackedLine, whole: TrackedLine) -> bool:
    # A line's last box may be on another row, because the line slid out.
    part_box, whole_box = (line.get_box_at((line.start + line.last_seen_seconds) / 2) for line in (part, whole))
    if abs(part_box.y - whole_box.y) > whole_box.height / 3 or abs(part_box.x - whole_box.x) > whole_box.width / 2:
        return False
    part_text = fold_look_alikes(part.text)
    blocks = SequenceMatcher(None, part_text, fold_look_alikes(whole.text)).get_matching_blocks()
    return sum(block.size for block in blocks) >= MIN_PART_SIMILARITY * len(part_text)


def merge_repeated_signs(signs: list[RecognizedSegment]) -> list[RecognizedSegment]:
    """Return one segment for each text that is visible at a time, however many boards show it or a part of it."""
    closed_groups: list[list[RecognizedSegment]] = []
    open_groups: list[list[RecognizedSegment]] = []  # the first segment of each has the extent of the whole group
    for sign in sorted(signs, key=lambda sign: (sign.start, -len(sign.text))):
        closed_groups += [group for group in open_groups if sign.start > group[0].end + MAX_SIGN_GAP_SECONDS]
        open_groups = [group for group in open_groups if sign.start <= group[0].end + MAX_SIGN_GAP_SECONDS]
        if group := next((group for group in open_groups if _is_same_sign(group[0], sign)), None):
            group[0] = group[0]._replace(end=max(group[0].end, sign.end))
            group.append(sign)
        else:
            open_groups.append([sign, sign])
    return [_choose_sign_text(group[0], group[1:]) for group in (*closed_groups, *open_groups)]


def _is_same_sign(first: RecognizedSegment, sign: RecognizedSegment) -> bool:
    if re.findall(r"\d+", first.text) != re.findall(r"\d+", sign.text):
        return False  # "Gate 12" and "Gate 13"
    first_text, text = fold_look_alikes(first.text), fold_look_alikes(sign.text)
    is_fragment = text in first_text and sign.end <= first.end
    return is_fragment or SequenceMatcher(None, first_text, text).ratio() >= MIN_SIGN_SIMILARITY


def _choose_sign_text(extent: RecognizedSegment, signs: list[RecognizedSegment]) -> RecognizedSegment:
    """Return `extent` with the text that the most readings equal or are a part of."""
    counts = Counter(fold_to_alphanumeric(sign.text) for sign in signs)
    support = {text: sum(count for part, count in counts.items() if part in text) for text in counts}
    best = max(signs, key=lambda sign: (support[fold_to_alphanumeric(sign.text)], sign.confidence))
    return best._replace(start=extent.start, end=extent.end)
