"""Build OpenTimelineIO documents as dictionaries, in the forms that video editors write."""


def make_range(start_frame, frame_count, rate=25):
    start_time, duration = (
        {"OTIO_SCHEMA": "RationalTime.1", "rate": rate, "value": value} for value in (start_frame, frame_count)
    )
    return {"OTIO_SCHEMA": "TimeRange.1", "start_time": start_time, "duration": duration}


def make_reference(url, available_range=None, **fields):
    return {"OTIO_SCHEMA": "ExternalReference.1", "target_url": url, "available_range": available_range} | fields


def make_clip(name, source_range, reference=None, **fields):
    """Return a `Clip.1`, which has a single media reference."""
    return {"OTIO_SCHEMA": "Clip.1", "name": name, "source_range": source_range, "media_reference": reference} | fields


def make_clip_2(name, source_range, references, active_key):
    """Return a `Clip.2`, which has several media references by key."""
    clip = {"OTIO_SCHEMA": "Clip.2", "name": name, "source_range": source_range}
    return clip | {"media_references": references, "active_media_reference_key": active_key}


def make_container(schema, *children, **fields):
    return {"OTIO_SCHEMA": schema, "children": list(children)} | fields


def make_timeline(*tracks):
    return {"OTIO_SCHEMA": "Timeline.1", "tracks": make_container("Stack.1", *tracks)}


def make_editor_collection():
    """Return a collection with every kind of item, in current and former schemas. Clip names say what they test."""
    references = {"DEFAULT_MEDIA": make_reference("proxy.mp4"), "high": make_reference("reel.mov")}
    multiple_references_clip = make_clip_2("active reference", make_range(10, 20), references, "high")
    multiple_references_clip["metadata"] = {"gain": float("-inf"), "pan": float("nan")}
    offset = make_range(0, 5)["duration"]
    transition = {"OTIO_SCHEMA": "Transition.1", "transition_type": "", "in_offset": offset, "out_offset": offset}
    nested_track = make_container("Sequence.1", make_clip("nested", make_range(100, 48, rate=50)), kind="Video")
    shared_reference = make_reference("reel.mov", make_range(900_000, 250), OTIO_REF_ID="ExternalReference-1")
    reference_by_id = {"OTIO_SCHEMA": "SerializableObjectRef.1", "id": "ExternalReference-1"}
    video_track = make_container(
        "Track.1",
        multiple_references_clip,
        transition,
        {"OTIO_SCHEMA": "Gap.1", "source_range": make_range(0, 7)},
        make_clip("whole media", None, shared_reference),
        {"OTIO_SCHEMA": "Filler.1", "source_range": make_range(0, 7)},
        make_container("Stack.1", nested_track, source_range=make_range(2, 3)),
        make_clip_2("shared reference", None, {"DEFAULT_MEDIA": reference_by_id}, "DEFAULT_MEDIA"),
        make_clip("disabled", make_range(1.5, 2), {"OTIO_SCHEMA": "MissingReference.1"}, enabled=False),
        kind="Video",
    )
    audio_track = make_container("Track.1", make_clip("audio", make_range(0, 48000, rate=48000)), kind="Audio")
    return make_container(
        "SerializableCollection.1",
        make_timeline(audio_track, video_track),
        {"OTIO_SCHEMA": "VendorBin.3"},
        make_container("SerializeableCollection.1", make_clip("in a bin", make_range(0, 1))),
    )
