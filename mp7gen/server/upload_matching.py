"""Match an uploaded still image or clip against the store."""

from dataclasses import replace
from fractions import Fraction

from mp7gen.audio_pipeline import measure_waveform
from mp7gen.identify.results import Answer
from mp7gen.model import Span
from mp7gen.server.proxy import ProxySource
from mp7gen.server.state import ServerState
from mp7gen.server.uploads import Upload
from mp7gen.video.verified_video import VerifiedVideoFile
from mp7gen.web.player_source import VideoProperties
from mp7gen.web.thumbnail_provider import read_video_properties


def match_upload(server_state: ServerState, upload: Upload) -> Answer:
    """Return the result of `match` for `upload`, cached until the catalog changes. Set its `video` and `source`."""
    catalog_revision = server_state.run_with_catalog(lambda catalog: catalog.revision)
    if not upload.cached_answer or upload.cached_answer[0] != catalog_revision:
        answer = server_state.job_runner.match_query(upload.path, server_state.store)
        upload.cached_answer = catalog_revision, replace(answer, query=upload.name)
    answer = upload.cached_answer[1]
    if not upload.source:
        video_file = VerifiedVideoFile(upload.path, can_seek=True)
        media, span = read_video_properties(video_file)
        end = max([span.end_exclusive, *(Fraction(match.query_end) for match in answer.matches)])
        upload.video = VideoProperties(media, Span(span.start, end))
        upload.waveform = measure_waveform(upload.path) if media.is_audio_only else None
        upload.source = ProxySource.from_video_file(video_file, upload.video, upload.id)
    return answer
