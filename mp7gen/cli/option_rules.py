"""Refuse an option that would have no effect, given the command's other arguments.

These rules need to know whether an option was typed, even with its default value, which only the parser can tell.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mp7gen.errors import OptionError

type Arguments = Mapping[str, Any]


class OptionRule(NamedTuple):
    """The options `parameter_names` apply only if `is_applicable`, which is called only if one of them was typed."""

    parameter_names: tuple[str, ...]
    is_applicable: Callable[[Arguments], object]
    condition: str  # completes "--option applies only ..."


def _require_option(parameter_names: tuple[str, ...], *required_names: str) -> OptionRule:
    """Return the rule that `parameter_names` apply only with one of the options `required_names`."""
    options = " or ".join("--" + name.replace("_", "-") for name in required_names)
    return OptionRule(
        parameter_names, lambda arguments: any(arguments[name] for name in required_names), f"with {options}"
    )


def _is_video_description(arguments: Arguments) -> bool:
    from mp7gen.mpeg7.read.description_reader import read

    return not read(arguments["file"]).media.is_audio_only


def _is_video_file(arguments: Arguments) -> bool:
    from mp7gen.video.audio_demuxer import is_audio_recording
    from mp7gen.video.sources.container_opening import resolve_video_source

    return not is_audio_recording(resolve_video_source(Path(arguments["video"])))


def _lacks_header_rate(arguments: Arguments) -> bool:
    from mp7gen.video.sources.container_opening import resolve_video_source
    from mp7gen.video.sources.image_sequence import read_header_rate

    return read_header_rate(resolve_video_source(Path(arguments["video"]))) is None


def _can_lack_frame_rate(arguments: Arguments) -> bool:
    from mp7gen.video.sources.container_opening import resolve_video_source
    from mp7gen.video.sources.media_source import MediaSourceKind

    return resolve_video_source(Path(arguments["video"])).kind is MediaSourceKind.FRAMES or not _is_video_file(
        arguments
    )


_TEXT_EDIT_ACTIONS = "title", "note", "unnote", "text", "speaker", "set"
_VIDEO_ANALYSIS_PARAMETERS = "motion_detail", "scene_detail", "scene_gap", "stream", "every_frame", "shots"
OPTION_RULES = {
    "describe": (
        _require_option(("force",), "output"),
        OptionRule(_VIDEO_ANALYSIS_PARAMETERS, _is_video_file, "to a video, not to an audio recording"),
        OptionRule(("rate",), _can_lack_frame_rate, "to an image sequence or an audio recording"),
        OptionRule(("rate",), _lacks_header_rate, "to a scan whose headers state no frame rate, and these state one"),
    ),
    "edit": (
        OptionRule(("rate", "encoding", "overwrite"), lambda arguments: arguments["action"] == "apply", "to `apply`"),
        OptionRule(
            ("video",),
            lambda arguments: arguments["action"] not in _TEXT_EDIT_ACTIONS,
            "to an action that changes times",
        ),
    ),
    "ingest": (
        _require_option(("encoding",), "metadata"),
        OptionRule(
            ("force", "recheck", "accept_changes", "scheduler", "audio_streams", "rate", *_VIDEO_ANALYSIS_PARAMETERS),
            lambda arguments: arguments["sources"] or not arguments["metadata"] or arguments["recognise"],
            "when videos are analysed, but --metadata alone analyses none",
        ),
        OptionRule(
            ("scene_detail",), lambda arguments: arguments["sources"], "to the videos that are given as sources"
        ),
    ),
    "match": (_require_option(("overwrite",), "output", "report"),),
    "usage": (_require_option(("overwrite",), "output", "report"),),
    "duplicates": (_require_option(("overwrite",), "output"),),
    "compare": (_require_option(("overwrite",), "edl", "report"),),
    "search": (
        _require_option(("overwrite",), "output", "report", "clips"),
        _require_option(("handles",), "clips"),
        _require_option(("pictures_model",), "shows", "not_shows", "like"),
    ),
    "query": (
        _require_option(("overwrite",), "output", "output_directory", "report", "clips"),
        _require_option(("handles",), "clips"),
    ),
    "export": (
        _require_option(("overwrite",), "output"),
        OptionRule(
            ("video",), lambda arguments: arguments["output"] or arguments["to"] != "iiif", "with --output for iiif"
        ),
    ),
    "keyframes": (OptionRule(("video",), _is_video_description, "to a video; a waveform needs no media file"),),
    "clips": (
        OptionRule(("level",), lambda arguments: not arguments["segment"], "without --segment"),
        OptionRule(("size", "crf", "preset"), _is_video_description, "to a video, not to an audio recording"),
    ),
}


def check_option_rules(command_name: str, context: Any) -> None:
    """Raise `OptionError` if the command line in the Typer `context` has an option that does not apply."""
    for rule in OPTION_RULES.get(command_name, ()):
        for parameter in context.command.params:
            is_typed = (
                parameter.name in rule.parameter_names
                and context.get_parameter_source(parameter.name).name == "COMMANDLINE"
            )
            if is_typed and not rule.is_applicable(context.params):
                is_negated = context.params[parameter.name] is False
                option = (parameter.secondary_opts if is_negated else parameter.opts)[0]
                raise OptionError(f"{option} applies only {rule.condition}")
