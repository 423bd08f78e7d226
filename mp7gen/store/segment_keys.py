"""Encode and decode segment keys: the integers that identify segments in the catalog."""

from mp7gen.model.segments import LEVELS, SegmentLevel

# A key packs, from the highest bits: the description id, the level (4 bits), and the segment's index in that level. So
# the rows of one description form one contiguous range of keys.
INDEX_BITS = 24
DESCRIPTION_ID_SHIFT = INDEX_BITS + 4


def encode_segment_key(description_id: int, level: SegmentLevel, segment_index: int = 0) -> int:
    return description_id << DESCRIPTION_ID_SHIFT | LEVELS.index(level) << INDEX_BITS | segment_index


def decode_level(key: int) -> SegmentLevel:
    return LEVELS[key >> INDEX_BITS & 15]


def decode_segment_index(key: int) -> int:
    return key & (1 << INDEX_BITS) - 1
