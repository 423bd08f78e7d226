"""Put the sound of duplicates and of compared versions into words, for the terminal and the pages."""

from collections.abc import Sequence
from pathlib import Path

from mp7gen.alignment.audio.mix_languages import UNKNOWN_LANGUAGE
from mp7gen.export.results.connected_components import find_connected_components
from mp7gen.identify.results import Change, Comparison, Duplicate, MatchedBy, Relation, Sound, SoundChangeKind

_PASSAGE_PHRASES = {
    Sound.SAME: "same sound",
    Sound.NONE: "no sound",
    Sound.SAME_MAIN_MIX: "same main mix, other mixes not compared",
    Sound.OTHER_STREAMS: "same main mix",
    Sound.DIFFERENT: "sound differs",
    Sound.MUTE: "one is mute",
    Sound.NOT_COMPARED: "sound not compared",
}
SOUND_CHANGE_PHRASES = {
    SoundChangeKind.DIFFERENT: "other sound",
    SoundChangeKind.ONLY_IN_A: "silent in B",
    SoundChangeKind.ONLY_IN_B: "silent in A",
}


def format_mixes(mixes: Sequence[str]) -> str:
    """Return a phrase such as "2 mixes (en, fr)" or "no sound"."""
    if not mixes:
        return "no sound"
    language_suffix = f" ({', '.join(mixes)})" if set(mixes) != {UNKNOWN_LANGUAGE} else ""
    return f"{len(mixes)} mix{'es' * (len(mixes) > 1)}{language_suffix}"


def format_pair_sound(pair: Duplicate, name: str, other_name: str) -> str:
    """Return how the sound of `pair` relates, calling its two recordings `name` and `other_name`."""
    if pair.sound is Sound.MUTE:
        return f"only {name if pair.mixes else other_name} has sound"
    mixes_text = f"{name} has {format_mixes(pair.mixes)}, and {other_name} has {format_mixes(pair.other_mixes)}"
    if pair.sound is Sound.OTHER_STREAMS:
        return mixes_text
    text = _PASSAGE_PHRASES[pair.sound]
    if pair.sound is Sound.DIFFERENT:
        text = f"the sound differs for {pair.different_sound_seconds:.1f} s"
    return text if len(pair.mixes) == len(pair.other_mixes) else f"{text}; {mixes_text}"


def is_true_copy_group(pairs: Sequence[Duplicate]) -> bool:
    """Return whether every pair within one group of copies has equal sound, or none."""
    return all(pair.sound.is_equal for pair in pairs)


def format_group_heading(pairs: Sequence[Duplicate], member_count: int) -> str:
    """Return the heading of the group of copies that `pairs` connect."""
    is_audio = all(pair.matched_by is MatchedBy.AUDIO for pair in pairs)
    if is_true_copy_group(pairs):
        return f"{member_count} copies of one {'recording' if is_audio else 'video'}"
    verdicts = {pair.sound for pair in pairs if not pair.sound.is_equal}
    if verdicts == {Sound.SAME_MAIN_MIX}:
        clause = "other mixes were not compared"
    else:
        clause = "sound was not compared" if verdicts <= {Sound.SAME_MAIN_MIX, Sound.NOT_COMPARED} else "sound differs"
    noun = "versions of one recording" if is_audio else "videos with the same pictures"
    return f"{member_count} {noun}, whose {clause}"


def label_group_members(pairs: Sequence[Duplicate]) -> dict[Path, str]:
    """Return a label such as "sound 2, 1 mix (fr)" for each description. Equal main mixes have the same number.

    The result is empty for a group of true copies.
    """
    if is_true_copy_group(pairs):
        return {}
    mixes_by_path = {pair.description: pair.mixes for pair in pairs}
    mixes_by_path |= {pair.other_description: pair.other_mixes for pair in pairs}
    root_by_path = find_connected_components(
        (pair.description, pair.other_description)
        for pair in pairs
        if pair.sound.is_main_mix_equal and pair.relation is Relation.COPY
    )
    compared_paths = {
        path
        for pair in pairs
        if pair.sound not in (Sound.NOT_COMPARED, Sound.MUTE)
        for path in (pair.description, pair.other_description)
    }
    uncompared_paths = {
        path
        for pair in pairs
        if pair.sound is Sound.NOT_COMPARED
        for path in (pair.description, pair.other_description)
    } - compared_paths
    number_by_root: dict[Path, int] = {}
    labels = {}
    for path, mixes in sorted(mixes_by_path.items()):
        if not mixes or path in uncompared_paths:
            labels[path] = _PASSAGE_PHRASES[Sound.NOT_COMPARED if mixes else Sound.NONE]
        else:
            number = number_by_root.setdefault(root_by_path.get(path, path), len(number_by_root) + 1)
            labels[path] = f"sound {number}, {format_mixes(mixes)}"
    return labels


def list_sound_details(change: Change) -> list[str]:
    """Return phrases for the sound of one passage of a comparison, and for its offset from the pictures."""
    if change.sound is None or change.sound is Sound.NONE:
        return []
    phrases = [_PASSAGE_PHRASES[change.sound]]
    if offset := change.sound_offset:
        phrases.append(f"sound {abs(offset):.2f} s {'later' if offset > 0 else 'earlier'} in B")
    return phrases


def summarize_sound(comparison: Comparison) -> list[str]:
    """Return phrases for the sound of all the passages that the versions share."""
    a_mixes, b_mixes = comparison.a.mixes, comparison.b.mixes
    sound_changes = [sound_change for change in comparison.changes for sound_change in change.sound_changes]
    phrases = []
    if comparison.sound is Sound.MUTE:
        return [f"{'B' if a_mixes else 'A'} is mute"]
    if sound_changes:
        count, seconds = len(sound_changes), sum(sound_change.seconds for sound_change in sound_changes)
        phrases.append(f"the sound differs in {count} passage{'s' * (count > 1)} ({seconds:.1f} s)")
    elif comparison.sound and comparison.sound is not Sound.NONE:
        phrases.append(_PASSAGE_PHRASES[comparison.sound])
    if comparison.sound is Sound.OTHER_STREAMS or (sound_changes and max(len(a_mixes), len(b_mixes)) > 1):
        phrases.append(f"A has {format_mixes(a_mixes)} and B has {format_mixes(b_mixes)}")
    if any(change.sound_offset for change in comparison.changes):
        phrases.append("the sound is offset from the pictures")
    return phrases
