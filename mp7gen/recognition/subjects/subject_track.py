"""Build the `subjects` track of a description from its stored image embeddings."""

from contextlib import suppress

from mp7gen.descriptors.frame_embeddings import FrameEmbeddings
from mp7gen.errors import DescriptionError
from mp7gen.model import Cue, Description, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from mp7gen.recognition.subjects.shot_embeddings import iter_shot_embeddings
from mp7gen.recognition.subjects.subject_selection import load_selector
from mp7gen.recognition.subjects.subject_settings import build_subject_settings
from mp7gen.recognition.subjects.term_embeddings import has_precomputed_embeddings
from mp7gen.recognition.subjects.thesaurus import Thesaurus, load_general_thesaurus
from mp7gen.version import TOOL_NAME


def needs_model(embedding_track: Track) -> bool:
    """Return whether the general vocabulary has no precomputed embeddings for the model of `embedding_track`."""
    return not has_precomputed_embeddings(load_general_thesaurus().prompts[:1], embedding_track.weights or "")


def build_subject_track(description: Description, embedding_track: Track, thesaurus: Thesaurus) -> Track:
    """Return a track with one cue for each subject of each shot. It has none if the embeddings are corrupt."""
    shots, cues = description.shots, list[Cue]()
    embeddings = None
    with suppress(DescriptionError):  # `status` reports corrupt embeddings.
        embeddings = FrameEmbeddings.from_bytes(embedding_track.vectors or b"")
    if embeddings is not None:
        selector = load_selector(thesaurus, embedding_track.model or "", embedding_track.weights or "")
        if selector.dimension == embeddings.codes.shape[1]:
            embedded_shots = list(iter_shot_embeddings(shots, embeddings))
            for (shot, _, _), terms in zip(embedded_shots, selector.select_terms(embedded_shots), strict=True):
                for term, confidence in terms:
                    cue_id = f"{TrackKind.SUBJECTS}.cue-{len(cues) + 1}"
                    cues.append(
                        Cue(cue_id, shot.span, term.label, confidence, language=term.language, term_uri=term.uri)
                    )
    settings = build_subject_settings(embedding_track, thesaurus, (float(shot.span.start) for shot in shots))
    track = Track(TrackKind.SUBJECTS.value, TrackKind.SUBJECTS, tuple(cues), tool=TOOL_NAME, settings=settings)
    return record_cue_digests(track)
