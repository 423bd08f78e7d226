"""Compute keyframe and colour descriptors from the video for the shots that an edit created or changed."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, Bytes, resize_for_analysis
from mp7gen.descriptors import color_layout
from mp7gen.descriptors.color_layout import MAX_SAME_IMAGE_DISTANCE
from mp7gen.descriptors.image_descriptors import describe_image
from mp7gen.descriptors.scalable_color import compute_hsv_histograms, encode_group_colour
from mp7gen.descriptors.yuv_histograms import compute_yuv_histograms
from mp7gen.model import Cluster, Description, Keyframe, Shot, baseline
from mp7gen.model.segments import map_segments
from mp7gen.video.verified_video import VerifiedVideoFile

_COLOUR_SAMPLES_PER_SHOT = 5


def update_shot_descriptors(before: Description, after: Description, video_file: VerifiedVideoFile) -> Description:
    """Return `after` with new descriptors for each shot whose id and span are not in `before`."""
    old_shot_keys = {(shot.id, shot.span) for shot in before.shots}
    changed_shots = [shot for shot in after.shots if (shot.id, shot.span) not in old_shot_keys]
    frame_requests = [
        (keyframe.id, float(keyframe.span.start))
        for shot in changed_shots
        for keyframe in shot.keyframes
        if not keyframe.color_layout
    ]
    frame_requests += [
        (shot.id, float(shot.span.start + shot.span.duration * (2 * sample_index + 1) / (2 * _COLOUR_SAMPLES_PER_SHOT)))
        for shot in changed_shots
        for sample_index in range(_COLOUR_SAMPLES_PER_SHOT)
    ]
    if not frame_requests:
        return after
    frames_by_id: dict[str, list[Bytes]] = {}
    frames = video_file.extract_stills(
        [time for _, time in frame_requests], lambda _, rgb: resize_for_analysis(rgb), longest_side=4 * FRAME_WIDTH
    )
    for (segment_id, _), frame in zip(frame_requests, frames, strict=True):
        if frame is not None:
            frames_by_id.setdefault(segment_id, []).append(frame)

    def attach_descriptors(segment: Any) -> Any:
        if segment.id not in frames_by_id:
            return segment
        if isinstance(segment, Shot):
            return replace(
                segment, colour=encode_group_colour(compute_hsv_histograms(np.stack(frames_by_id[segment.id])))
            )
        (rgb,) = frames_by_id[segment.id]
        return Keyframe(
            segment.id, segment.span, *describe_image(rgb), _compute_yuv_histograms(rgb), segment.annotations
        )

    updated = map_segments(after, attach_descriptors)
    new_shot_ids = {shot.id for shot in changed_shots} - {shot.id for shot in before.shots}
    updated = replace(updated, index=_cluster_new_shots(updated, new_shot_ids))
    return baseline.carry_over_baseline_digests(after, updated)


def _compute_yuv_histograms(rgb: Bytes) -> bytes:
    """Return the Y, U and V histograms of `rgb`, packed as in `Keyframe.histograms`."""
    planes = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), np.uint8)
    return (
        compute_yuv_histograms(planes[None, :FRAME_HEIGHT], planes[FRAME_HEIGHT:].reshape(1, 2, FRAME_HEIGHT // 2, -1))
        .astype("<u2")
        .tobytes()
    )


def _cluster_new_shots(description: Description, new_shot_ids: set[str]) -> tuple[Cluster, ...]:
    """Return the index, with each new shot moved to the top-level cluster of a visually identical shot, if any."""
    layouts = [
        (shot.id, color_layout.to_vector(keyframe.color_layout))
        for shot in (description.shots if new_shot_ids else ())
        for keyframe in shot.keyframes
        if keyframe.color_layout
    ]
    root_cluster_by_shot = {shot_id: cluster.id for cluster in description.index for shot_id in cluster.iter_shot_ids()}
    existing_layouts = [
        (shot_id, layout)
        for shot_id, layout in layouts
        if shot_id not in new_shot_ids and shot_id in root_cluster_by_shot
    ]
    layout_matrix, target_cluster_by_shot = np.array([layout for _, layout in existing_layouts]), {}
    for shot_id, layout in layouts if existing_layouts else ():
        if (
            shot_id in new_shot_ids
            and (distances := color_layout.compute_distances(layout, layout_matrix)).min() < MAX_SAME_IMAGE_DISTANCE
        ):
            target_cluster_by_shot[shot_id] = root_cluster_by_shot[existing_layouts[int(distances.argmin())][0]]
    return tuple(
        replace(
            cluster,
            shot_ids=(
                *cluster.shot_ids,
                *(shot_id for shot_id, cluster_id in target_cluster_by_shot.items() if cluster_id == cluster.id),
            ),
        )
        for cluster in description.index
        if not any(shot_id in target_cluster_by_shot for shot_id in cluster.shot_ids)
    )
