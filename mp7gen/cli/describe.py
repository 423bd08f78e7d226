"""The `mp7gen describe` command."""

from pathlib import Path
from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.uris import build_media_uri
from mp7gen.settings import Settings


def run_command(
    context: typer.Context,
    video: Annotated[Path, shared_options.make_path_argument("VIDEO")],
    output: shared_options.OutputOption = None,
    uri: Annotated[
        str | None,
        typer.Option("--uri", metavar="URI", description="The URI to record for the video, instead of its path."),
    ] = None,
    motion_detail: shared_options.MotionDetailOption = Settings.motion_detail,
    scene_detail: shared_options.SceneDetailOption = Settings.scene_detail,
    scene_gap: shared_options.SceneGapOption = Settings.scene_gap,
    stream: shared_options.StreamOption = None,
    audio_streams: shared_options.AudioStreamsOption = None,
    rate: shared_options.RateOption = None,
    every_frame: shared_options.EveryFrameOption = Settings.every_frame,
    shots: shared_options.ShotsOption = Settings.shots,
    recognise: shared_options.RecogniseOption = None,
    language: shared_options.LanguageOption = None,
    vocabulary: shared_options.VocabularyOption = None,
    thesaurus: shared_options.ThesaurusOption = None,
    pictures_model: shared_options.PicturesModelOption = None,
    speech_model: shared_options.SpeechModelOption = None,
    writing_model: shared_options.WritingModelOption = None,
    force: Annotated[
        bool, typer.Option("--force", description="Replace the output's shots even if they may contain manual edits.")
    ] = False,
) -> None:
    """Analyse a video or an audio recording, and write its MPEG-7 description.

    The description contains shots, scenes, camera motion, keyframes and a fingerprint. VIDEO may also be a disc image.
    For a film scan, a DVD title or a camera recording that spans several files, give the directory or any of the files.

    \b
    Examples:
      mp7gen describe video.mp4 > video.xml
      mp7gen describe video.mp4 --recognise speech,writing -o video.xml
    """
    from mp7gen.analysis.process import prestart_analysis_process

    context.with_resource(prestart_analysis_process(video))
    from mp7gen.pipeline import describe
    from mp7gen.recognition.recognition_options import RecognitionOptions
    from mp7gen.recognition.recognition_passes import download_models
    from mp7gen.recognition.subjects.thesaurus import GENERAL_THESAURUS_NAME
    from mp7gen.recognition.subjects.thesaurus_reader import resolve_thesaurus
    from mp7gen.video.audio_demuxer import is_audio_recording
    from mp7gen.video.sources.container_opening import resolve_video_source

    settings = Settings(
        motion_detail=motion_detail,
        scene_detail=scene_detail,
        scene_gap=scene_gap,
        stream=stream,
        audio_streams=audio_streams,
        rate=shared_options.parse_rate_option(rate),
        every_frame=every_frame,
        shots=shots,
    )
    recognition = RecognitionOptions.from_arguments(
        recognise, language, vocabulary, pictures=pictures_model, speech=speech_model, writing=writing_model
    )
    subject_thesaurus = resolve_thesaurus(thesaurus or GENERAL_THESAURUS_NAME, recognition)
    for warning in subject_thesaurus.warnings if subject_thesaurus else ():
        print_error(warning)
    output_guard.check_description_target(output)
    media_source = resolve_video_source(video)
    audio_recognition = recognition.select_audio_passes()
    if audio_recognition != recognition and is_audio_recording(media_source):
        pass_names = " or ".join(name for name in recognition.passes if name not in audio_recognition.passes)
        print_error(f"{format_path(video)}: an audio recording has no {pass_names} to recognise")
        recognition, subject_thesaurus = audio_recognition, None
    download_models(recognition)  # It draws its own progress bar, so it runs before the one below.
    with show_progress_bar(format_path(video.name), "{:.0f}x real time") as progress:
        description = describe(
            media_source,
            settings=settings,
            recognise=recognition,
            thesaurus=subject_thesaurus,
            uri=uri or build_media_uri(media_source, description=output),
            progress=progress,
        )

    from mp7gen.cli import lost_ranges
    from mp7gen.filesystem.sidecars import find_unread_sidecars
    from mp7gen.model.audio_summary import list_audio_notices
    from mp7gen.model.caption_errors import list_caption_notices
    from mp7gen.model.subtitle_timing import list_timing_notices
    from mp7gen.model.unread_streams import list_unread_notices
    from mp7gen.mpeg7.write.description_writer import to_xml

    if output is None:
        print_bytes(to_xml(description))
    else:
        from mp7gen.editing.file_operations import write

        for warning in write(description, output, force=force):
            print_error(warning)
    audio_notices = list_audio_notices(description.media, description.settings)
    unread_notices = list_unread_notices(description.settings, description.tracks)
    subtitle_notices = *list_caption_notices(description.tracks), *list_timing_notices(description)
    for problem in (*unread_notices, *audio_notices, *subtitle_notices, *description.problems):
        print_error(f"{format_path(video)}: {problem}")
    for problem, remedy in find_unread_sidecars(video):
        print_error(f"{format_path(video)}: {problem}; {remedy}")
    if lost_spans := description.lost:
        causes = (
            lost_ranges.format_truncation(lost_spans, description.span),
            f"damaged or missing from {lost_ranges.format_ranges(lost_spans)}",
        )
        print_error(f"{format_path(video)}: {'; '.join(filter(None, causes))}; the rest is described")
    if lost_spans or description.problems:
        raise SystemExit(ExitStatus.PARTIAL)
