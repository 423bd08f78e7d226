"""The base class of the formats that export one track."""

from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.model import TrackKind
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.track_selection import select_transcript_track


class TranscriptFormat(ExportFormat):
    def list_content_warnings(self, request: ExportRequest) -> list[str]:
        """Return a warning for each speech track with manual edits, if subtitles are exported by default instead."""
        exported = None if request.options.track else select_transcript_track(request.description)
        if not exported or exported.kind is not TrackKind.SUBTITLES:
            return []
        return [
            f"{exported.id} was exported; for the transcript that has manual edits, pass --track {track.id}"
            for track in request.description.tracks
            if track.kind is TrackKind.SPEECH and find_edited_cue_ids(track)
        ]
