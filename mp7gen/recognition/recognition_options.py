"""Parse and validate the options that select recognition passes and their models."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Track, TrackKind
from mp7gen.model.track_kinds import SPEECH_TRACK_KINDS
from mp7gen.recognition.base import PassOptions
from mp7gen.recognition.ocr import language_choice
from mp7gen.recognition.registry import PASS_SPECS
from mp7gen.recognition.speech.vocabulary_option import Vocabulary, parse_vocabulary


@dataclass(frozen=True)
class RecognitionOptions:
    """The recognition passes to run. `passes` maps each name to its options, in the order of `PASS_SPECS`."""

    passes: Mapping[str, PassOptions] = field(default_factory=dict)

    @classmethod
    def from_arguments(
        cls,
        recognise: str | Iterable[str] | RecognitionOptions | None,
        language: str | None = None,
        vocabulary: Vocabulary | None = None,
        **model_by_pass: StrPath | None,
    ) -> RecognitionOptions:
        """Parse the arguments of `describe` and `ingest`.

        Pass names in `recognise` may be comma-separated, and "all" selects every pass. Each further keyword is a pass
        name, and its value is that pass's model, or None for the default.
        """
        if isinstance(recognise, RecognitionOptions):
            return recognise
        pass_names = _parse_pass_names(recognise)
        language_pass_names = [name for name, spec in PASS_SPECS.items() if spec.accepts_language]
        if language is not None and set(language_pass_names).isdisjoint(pass_names):
            raise OptionError(f"language {language!r} needs --recognise {' or '.join(language_pass_names)}")
        for name, model in model_by_pass.items():
            if model is not None and name not in pass_names:
                raise OptionError(f"{name}-model {os.fspath(model)!r} needs --recognise {name}")
        if (terms := parse_vocabulary(vocabulary)) and TrackKind.SPEECH not in pass_names:
            raise OptionError("vocabulary needs --recognise speech")
        language_code = (language or "").replace("_", "-").partition("-")[0].lower() or None
        passes = {}
        for name in pass_names:
            spec, model_name = PASS_SPECS[name], resolve_model_name(model_by_pass.get(name))
            passes[name] = PassOptions(
                model=model_name or spec.default_model,
                is_model_explicit=bool(model_name),
                language=language_code if spec.accepts_language else None,
                vocabulary=terms if name == TrackKind.SPEECH else (),
            )
        return cls(passes)

    def select_audio_passes(self) -> Self:
        """Return these options without the passes that need frames, for an audio recording."""
        passes = self.passes.items()
        return type(self)(
            {name: options for name, options in passes if PASS_SPECS[name].track_kind in SPEECH_TRACK_KINDS}
        )

    def add_context_languages(self, languages: Iterable[str]) -> Self:
        """Return these options for a video whose catalogue record or stored transcript has `languages`."""
        tags = tuple(languages)
        return type(self)({name: replace(options, context_languages=tags) for name, options in self.passes.items()})

    def add_vocabulary(self, terms: Iterable[str]) -> Self:
        """Return these options with `terms` added to the vocabulary of the speech pass."""
        passes = dict(self.passes)
        if options := passes.get(TrackKind.SPEECH):
            passes[TrackKind.SPEECH.value] = replace(options, vocabulary=(*options.vocabulary, *terms))
        return type(self)(passes)

    def plan_repeat(self, new_tracks: Sequence[Track]) -> Self:
        """Return the passes that must run again, because `new_tracks` reveal a language that they did not read."""
        options = self.passes.get(TrackKind.WRITING)
        repeat_options = options and language_choice.plan_repeat(options, new_tracks)
        return type(self)({TrackKind.WRITING.value: repeat_options} if repeat_options else {})

    def exclude_completed_passes(self, existing_tracks: Iterable[Track]) -> Self:
        """Return these options without the passes whose result is among `existing_tracks`."""
        tracks = list(existing_tracks)
        # The unread text may be in a bitmap subtitle track, which the `writing` pass also makes.
        if TrackKind.WRITING in self.passes and any(map(language_choice.has_new_tesseract_data, tracks)):
            tracks = [track for track in tracks if track.kind is not TrackKind.WRITING]
        remaining_passes = {
            name: options
            for name, options in self.passes.items()
            if not any(
                track.kind is PASS_SPECS[name].track_kind and _matches_options(track, options) for track in tracks
            )
        }
        return type(self)(remaining_passes)


def _parse_pass_names(recognise: str | Iterable[str] | None) -> list[str]:
    name_lists = [recognise] if isinstance(recognise, str) else recognise or ()
    requested_names = {name.strip().lower() for name_list in name_lists for name in name_list.split(",")} - {""}
    if unknown_names := requested_names - {*PASS_SPECS, "all"}:
        raise OptionError(f"recognise must be {', '.join(PASS_SPECS)} or all, got {min(unknown_names)!r}")
    return [name for name in PASS_SPECS if name in requested_names or "all" in requested_names]


def _matches_options(track: Track, options: PassOptions) -> bool:
    """Return whether a pass made `track` for the current video, with any model and language that `options` specify."""
    if track.model is None or track.is_outdated:
        return False
    is_same_model = not options.is_model_explicit or options.model == track.model
    if track.kind is TrackKind.WRITING:
        return is_same_model and language_choice.has_read_languages(track, options)
    return is_same_model and options.language in (None, track.given_language)


def resolve_model_name(model: StrPath | None) -> str | None:
    """Make `model` absolute if it is a directory, so that worker processes and later searches can find it."""
    if model is None:
        return None
    return os.path.abspath(model) if os.path.isdir(model) else os.fspath(model)  # noqa: PTH100, PTH112
