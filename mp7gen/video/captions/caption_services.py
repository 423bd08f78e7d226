"""The decoded services of a caption source, and their conversion to subtitle tracks."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate

from mp7gen.common.languages import parse_content_language
from mp7gen.model import Cue, Span, Track, TrackKind, TrackSetting
from mp7gen.model.caption_errors import ERRORS_SETTING
from mp7gen.model.caption_results import SERVICE_SETTING
from mp7gen.version import TOOL_NAME
from mp7gen.video.captions.cea608 import Cea608Field
from mp7gen.video.captions.cea708 import Cea708Decoder
from mp7gen.video.captions.cue_writer import MIN_CUE_SECONDS, Caption

PAIR_SECONDS = 1001 / 30000  # A CEA-608 field carries one byte pair in each frame.
_CEA708_PREFIX = "service "
# In a six-language stream, corrupt copies shared over 0.7 of their trigrams, and Spanish and Portuguese under 0.3.
_MIN_SHARED_TRIGRAM_FRACTION = 0.5
_MAX_OFFSET_SECONDS = 4  # CEA-608 carries 60 characters a second, so its copy of a caption may be late.


@dataclass(slots=True)
class CaptionService:
    """The captions of one CEA-608 channel, CEA-708 service or teletext page."""

    source: str  # The value of `Track.source`.
    name: str  # "CC1", "service 1" or "page 888"
    captions: list[Caption]
    language: str | None = None
    error_count: int = 0
    problem: str | None = None
    duplicate_names: list[str] = field(default_factory=list)

    def build_track(self) -> Track:
        cues = []
        for caption in sorted(self.captions, key=lambda caption: caption.start):
            if caption.end > 0 or caption.start >= 0:
                start = max(caption.start, 0)
                end = caption.end if caption.end - start >= 0.001 else start + MIN_CUE_SECONDS
                cues.append(Cue("", Span(_round_to_ms(start), _round_to_ms(end)), caption.text))
        names = ", ".join(dict.fromkeys([self.name, *self.duplicate_names]))
        settings = [(TrackSetting.SOURCE, self.source), (SERVICE_SETTING, names)]
        if self.error_count:
            settings.append((ERRORS_SETTING, str(self.error_count)))
        if self.problem:
            settings.append((TrackSetting.PROBLEM, self.problem))
        return Track("", TrackKind.SUBTITLES, tuple(cues), self.language, TOOL_NAME, tuple(settings))


def _round_to_ms(seconds: float) -> Fraction:
    return Fraction(round(seconds * 1000), 1000)


class CcDataDecoder:
    """Decodes `cc_data` triplets, which multiplex both CEA-608 fields and CEA-708."""

    def __init__(self, *, check_parity: bool = True) -> None:
        self._fields = Cea608Field(check_parity=check_parity), Cea608Field(check_parity=check_parity)
        self._cea708 = Cea708Decoder()
        self._languages: dict[str, str] = {}  # By service name.
        self._language_codes: dict[int, str] = {}

    def set_languages(self, languages: Mapping[str, str]) -> None:
        """Set the BCP 47 tags of services, by service name."""
        self._languages |= languages
        for name, language in languages.items():
            if name.startswith(_CEA708_PREFIX):
                self._cea708.services[int(name.removeprefix(_CEA708_PREFIX))].is_korean = language == "ko"

    def set_language_codes(self, codes: Mapping[int, str]) -> None:
        """Set languages from the ISO 639 codes that `parse_cdp` returns."""
        for number, code in codes.items() - self._language_codes.items():
            if code.isalpha() and (language := parse_content_language(code)):
                self.set_languages({f"{_CEA708_PREFIX}{number}" if number else "CC1": language})
        self._language_codes |= codes

    def add_triplets(self, seconds: float, data: bytes) -> None:
        for offset in range(0, len(data) - 2, 3):
            if data[offset] & 4:  # cc_valid
                if (cc_type := data[offset] & 3) < 2:
                    self._fields[cc_type].add_pair(seconds, data[offset + 1], data[offset + 2])
                else:
                    self._cea708.add_pair(seconds, data[offset + 1 : offset + 3], is_packet_start=cc_type == 3)

    def build_services(self, source: str, end_seconds: float) -> list[CaptionService]:
        """Return the services that have captions or errors: the CEA-608 channels, then the CEA-708 services."""
        self._cea708.flush_packet()
        results = [
            (f"CC{number}", channel.writer.close(end_seconds), channel.error_count)
            for number, channel in enumerate((*self._fields[0].channels, *self._fields[1].channels), 1)
        ]
        results += [
            (f"{_CEA708_PREFIX}{number}", service.close(end_seconds), service.error_count)
            for number, service in sorted(self._cea708.services.items())
        ]
        return [
            CaptionService(source, name, captions, self._languages.get(name), error_count)
            for name, captions, error_count in results
            if captions or error_count
        ]


class _TrigramIndex:
    """Finds whether `captions` show a character trigram, or anything, at a given time."""

    def __init__(self, captions: list[Caption]) -> None:
        captions = sorted(captions, key=lambda caption: caption.start)
        self._starts = [caption.start for caption in captions]
        self._max_ends = list(accumulate((caption.end for caption in captions), max))
        self._starts_by_trigram = defaultdict(list)
        for caption in captions:
            for trigram in _list_trigrams(caption):
                self._starts_by_trigram[trigram].append(caption.start)

    def count_shared_trigrams(self, caption: Caption) -> int:
        first, last = caption.start - _MAX_OFFSET_SECONDS, caption.start + _MAX_OFFSET_SECONDS
        trigram_starts = (self._starts_by_trigram.get(trigram, []) for trigram in _list_trigrams(caption))
        return sum(bisect_left(starts, first) < bisect_right(starts, last) for starts in trigram_starts)

    def has_caption_during(self, caption: Caption) -> bool:
        midpoint = (caption.start + caption.end) / 2
        index = bisect_right(self._starts, midpoint)
        return index > 0 and self._max_ends[index - 1] > midpoint


def _list_trigrams(caption: Caption) -> list[str]:
    """Return the runs of three letters. Unlike words, most of them survive the loss of some byte pairs."""
    letters = re.sub(r"[^\w♪]", "", caption.text.casefold())
    return [letters[index : index + 3] for index in range(max(len(letters) - 2, 1))]


def _count_trigrams(captions: Iterable[Caption]) -> int:
    return sum(len(_list_trigrams(caption)) for caption in captions)


def _merge_if_duplicate(first: CaptionService, second: CaptionService) -> CaptionService | None:
    """Return one service for `first` and `second`, or None if they do not show the same words at the same times."""
    if first.language and second.language and first.language != second.language:
        return None
    # On a tie CEA-708 wins, because it has more characters.
    kept, other = sorted(
        (first, second), key=lambda service: (-_count_trigrams(service.captions), service.name.startswith("CC"))
    )
    index = _TrigramIndex(kept.captions)
    shared_count, simultaneous_count, additional_captions = 0, 0, []
    for caption in other.captions:
        caption_shared_count, trigram_count = index.count_shared_trigrams(caption), _count_trigrams([caption])
        if index.has_caption_during(caption) or 2 * caption_shared_count > trigram_count:
            shared_count += caption_shared_count
            simultaneous_count += trigram_count
        else:
            additional_captions.append(caption)
    if not shared_count or shared_count < _MIN_SHARED_TRIGRAM_FRACTION * simultaneous_count:
        return None
    return CaptionService(
        kept.source,
        kept.name,
        kept.captions + additional_captions,
        kept.language or other.language,
        kept.error_count + (other.error_count if additional_captions else 0),
        duplicate_names=[*kept.duplicate_names, other.name, *other.duplicate_names],
    )


def merge_duplicate_services(services: Iterable[CaptionService]) -> list[CaptionService]:
    """Merge the services that repeat each other, as a CEA-608 channel and its CEA-708 version do.

    The one with more text is kept, and gains the other's captions at times when it has none.
    """
    merged_services: list[CaptionService] = []
    for service in services:
        for index, earlier_service in enumerate(merged_services):
            if merged_service := _merge_if_duplicate(earlier_service, service):
                merged_services[index] = merged_service
                break
        else:
            merged_services.append(service)
    return merged_services
