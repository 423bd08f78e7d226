"""Implement `compare`: find the differences between two versions of a video or an audio recording, A and B."""

from compression import zstd
from pathlib import Path

from mp7gen.alignment.audio.audio_search import align_audio, parse_audio_fingerprint
from mp7gen.alignment.audio.recording_versions import build_correspondences
from mp7gen.alignment.versions import align_versions
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.identify.comparison.audio_alignment import start_audio_alignment
from mp7gen.identify.comparison.change_list import build_changes
from mp7gen.identify.comparison.sound_changes import add_sound_comparison
from mp7gen.identify.results import Comparison, Version
from mp7gen.model import Description
from mp7gen.parallel.threads import limit_blas_threads


@limit_blas_threads()
def compare(
    a: StrPath | Description, b: StrPath | Description, *, progress: ProgressCallback | None = None
) -> Comparison:
    """Return the passages that videos or descriptions `a` and `b` share, and those that `b` removes, adds or moves.

    If either is an audio recording, they are aligned by their sound.
    A media file is described first. `progress` is then called with its processed seconds and its declared duration.
    """
    for source in (a, b):
        if not isinstance(source, Description):
            with translate_os_errors(source):  # report a wrong path before spending time on the other video
                Path(source).stat()
    version_a, version_b = (_load_version(source, progress) for source in (a, b))
    a_audio, b_audio = (parse_audio_fingerprint(version.outline, version.name) for version in (version_a, version_b))
    if version_a.outline.media.is_audio_only or version_b.outline.media.is_audio_only:
        fingerprints = _require_audio(version_a, a_audio), _require_audio(version_b, b_audio)
        audio_overlaps = align_audio(fingerprints[1], fingerprints[0])
        a_end, b_end = (float(version.outline.span.end_exclusive) for version in (version_a, version_b))
        correspondences = build_correspondences(*fingerprints, audio_overlaps, a_end, b_end)
    else:
        names = version_a.name, version_b.name
        with start_audio_alignment(b_audio, a_audio, version_b.name) as get_audio_overlaps:
            correspondences = align_versions(version_a.outline, version_b.outline, names)
            audio_overlaps = get_audio_overlaps()
    changes = build_changes(correspondences, version_a, version_b)
    changes = add_sound_comparison(changes, (version_a, version_b), (a_audio, b_audio), audio_overlaps)
    return Comparison(version_a, version_b, changes)


def _require_audio(version: Version, fingerprint: AudioFingerprint | None) -> AudioFingerprint:
    """Return `fingerprint`, or raise `DescriptionError` if `version` has none."""
    if fingerprint is not None:
        return fingerprint
    has_audio = version.outline.media.has_audio
    cause = "the description has no audio fingerprint; use its media file instead" if has_audio else "it has no sound"
    raise DescriptionError(f"{format_path(version.name)}: cannot be compared with an audio recording: {cause}")


def _load_version(source: StrPath | Description, progress: ProgressCallback | None) -> Version:
    if isinstance(source, Description):
        return Version(source.media.uri or "the description", source)
    if Path(source).suffix.lower() in DESCRIPTION_SUFFIXES:
        from mp7gen.mpeg7.document import read_xml_bytes
        from mp7gen.mpeg7.read.outline_reader import read_outline

        xml = read_xml_bytes(source)
        outline = read_outline(xml, format_path(source))
        return Version(str(source), outline, xml=Path(source), compressed_xml=zstd.compress(xml, level=1))
    from mp7gen.pipeline import describe

    return Version(str(source), describe(source, progress=progress), video=Path(source))
