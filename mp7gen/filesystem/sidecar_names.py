"""Match subtitle file names to media file names, and parse their tags: `Film_eng.forced.srt` for `film.mp4`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mp7gen.common.languages import parse_content_language
from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, VIDEO_SUFFIXES

_SEPARATOR_PATTERN = re.compile(r"[-._ (\[]")
_DOTTED_TAGS_PATTERN = re.compile(r"(\.([A-Za-z]{2,12}([-_][A-Za-z0-9]{2,8})?|track\d+))*")  # after a dot, any word
_WORD_PATTERN = re.compile(
    r"(?<![^\W_])[A-Za-z]{2,3}(?:[-_](?i:han[st]|latn|cyrl))?(?:[-_](?!(?i:cc|hi))(?:[A-Za-z]{2}|419))?(?![^\W_])|[^\W_]+"
)
_FLAG_WORDS = frozenset({"captions", "cc", "default", "forced", "full", "hoh", "sdh", "subs", "subtitles", "und"})
# ISO 639-3 has a language for most three-letter words, such as `new` and `dub`. These are the ones in subtitle use.
_THREE_LETTER_LANGUAGES = frozenset(
    "ast ceb ckb cmn fil gsw haw hmn kok mai mni nan nds prs sco sma smj smn sms tzm yue".split()  # noqa: SIM905
)


class SidecarName(NamedTuple):
    file_name: str
    name_suffix: str  # the file name after the media file's stem, such as ".en.srt"
    is_recognised: bool  # False if the suffix may denote another video, as `_v2.srt` does


def fold_name(name: str) -> str:
    """Return a key that is equal for names that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def _split_words(tags: str) -> list[str]:
    return _WORD_PATTERN.findall(unicodedata.normalize("NFC", tags))


def _parse_language_word(word: str) -> str | None:
    tag = parse_content_language(word)
    code = (tag or "").partition("-")[0]
    return tag if len(code) == 2 or code in _THREE_LETTER_LANGUAGES else None


def parse_suffix_language(name_suffix: str) -> str | None:
    """Return the BCP 47 tag in a sidecar's `name_suffix`: `pt-BR` for `.pt_BR.forced.vtt`."""
    words = _split_words(name_suffix.rpartition(".")[0])
    # `hi` is Hindi only on its own: beside another language it means "hearing impaired".
    words = sorted(
        (word for word in words if f".{word.lower()}" not in VIDEO_SUFFIXES), key=lambda w: w.lower() == "hi"
    )
    return next(filter(None, map(_parse_language_word, words)), None)


def is_forced_suffix(name_suffix: str) -> bool:
    return "forced" in _split_words(name_suffix.lower())


def _are_recognised_tags(tags: str) -> bool:
    if _DOTTED_TAGS_PATTERN.fullmatch(tags):
        return True
    return all(word.lower() in _FLAG_WORDS or _parse_language_word(word) for word in _split_words(tags))


def _iter_stems(file_name: str) -> Iterator[str]:
    """Yield each prefix of a subtitle `file_name` that may be a media file's stem or name, longest first."""
    stem = file_name.rpartition(".")[0]
    yield stem
    yield from (stem[: match.start()] for match in reversed([*_SEPARATOR_PATTERN.finditer(stem, 1)]))


class SidecarIndex:
    """Assigns the `subtitle_names` of one directory to its media files. `file_names` lists the whole directory."""

    def __init__(self, file_names: Sequence[str], subtitle_names: Sequence[str]) -> None:
        def collect_stems(suffixes: tuple[str, ...]) -> set[str]:
            names = [name for name in file_names if name.lower().endswith(suffixes)]
            return {*names, *(name.rpartition(".")[0] for name in names)}

        video_stems, audio_stems = collect_stems(VIDEO_SUFFIXES), collect_stems(AUDIO_SUFFIXES)
        video_keys, audio_keys = set(map(fold_name, video_stems)), set(map(fold_name, audio_stems))
        self._media_stems = video_stems | audio_stems
        self._entries_by_key: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name in subtitle_names:
            has_audio_owner = False
            for stem in _iter_stems(name):
                key = fold_name(stem)
                # `film.fr.srt` belongs to the dub `film.fr.wav` and also to `film.mp4`, but not to `film.wav`.
                if not has_audio_owner or (key in video_keys and _are_recognised_tags(_get_tags(name, stem))):
                    self._entries_by_key[key].append((name, stem))
                if key in video_keys:
                    break
                has_audio_owner |= key in audio_keys

    def find_names(self, media_stem: str, media_name: str) -> list[SidecarName]:
        """Return the subtitle files of the media file `media_name`, whose stem is `media_stem`."""
        sidecar_by_name: dict[str, SidecarName] = {}
        for owner in dict.fromkeys((media_stem, media_name)):
            for name, stem in self._entries_by_key.get(fold_name(owner), ()):
                # A directory may have both `Film.mp4` and `film.mp4`.
                if stem == owner or stem not in self._media_stems:
                    name_suffix = name[len(stem) - len(owner) + len(media_stem) :]
                    sidecar_by_name[name] = SidecarName(name, name_suffix, _are_recognised_tags(_get_tags(name, stem)))
        return list(sidecar_by_name.values())


def _get_tags(file_name: str, stem: str) -> str:
    return file_name.rpartition(".")[0][len(stem) :]
