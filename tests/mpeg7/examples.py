"""Build descriptions with known content, for the tests of reading, writing, displaying and exporting."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from mp7gen.model import (
    AudioChannel,
    Baseline,
    Boundary,
    CameraMove,
    ChannelRole,
    Cluster,
    ColorLayout,
    Creator,
    Cue,
    Description,
    DominantColor,
    Group,
    Keyframe,
    Media,
    Metadata,
    MicroSegment,
    Motion,
    MotionActivity,
    ScalableColor,
    Shot,
    SoundStream,
    Span,
    Stretch,
    StretchKind,
    TextType,
    Track,
    TrackKind,
    Transition,
    TransitionKind,
    Word,
)

NTSC_RATE = Fraction(30000, 1001)
SCALABLE_COLOR = ScalableColor(tuple(range(-32, 32)), 1)

CHANNELS = AudioChannel(ChannelRole.PROGRAMME, None, 1, "FL"), AudioChannel(ChannelRole.INVERTED_COPY, "1:1", 1, "FR")
WORDS = Word("Bonjour", 0, 500), Word("<à>", 600, 700), Word("tous", 700, 2000)
CUE_FIELDS_BY_KIND = {
    TrackKind.SUBJECTS: {"term_uri": "https://example.org/terms?id=1&v=2"},
    TrackKind.SPEECH: {"language": "fr-CA", "speaker": "Le maire", "words": WORDS},
    TrackKind.WRITING: {"text_type": TextType.SUPERIMPOSED},
}


def make_span(start_frame, end_frame, rate=NTSC_RATE):
    return Span(start_frame / rate, end_frame / rate)


def make_shot(shot_number, start_frame, end_frame, rate=NTSC_RATE, *, title=None, annotations=()):
    shot_id, middle_frame = f"shot-{shot_number}", (start_frame + end_frame) // 2
    moves = CameraMove(Motion.PAN_RIGHT, 121, 410), CameraMove(Motion.ZOOM_IN, 70, 3), CameraMove(Motion.FIXED, 6)
    keyframe = Keyframe(
        f"{shot_id}.key-1",
        make_span(middle_frame, middle_frame + 1, rate),
        SCALABLE_COLOR,
        ColorLayout((20, 13, 25, 16, 10, 19), (10, 18, 13), (56, 15, 17)),
        tuple(index % 8 for index in range(80)),
        DominantColor(7, ((20, 200, 30, 0), (11, 3, 4, 5))),
        bytes(range(192)),
        annotations,
    )
    micro_segments = (
        MicroSegment(f"{shot_id}.micro-1", make_span(start_frame, middle_frame, rate), moves),
        MicroSegment(f"{shot_id}.micro-2", make_span(middle_frame, end_frame, rate), (), annotations),
    )
    return Shot(
        shot_id,
        make_span(start_frame, end_frame, rate),
        0.875,
        SCALABLE_COLOR,
        MotionActivity(2, 5),
        micro_segments,
        (keyframe,),
        title,
        annotations,
    )


def make_full_description():
    """Return a description that sets every field of the model. Its first scene has a shot, a group and a shot."""
    shots = [make_shot(1, 0, 50, title="Quay", annotations=("a <b> & c",))]
    shots += [
        make_shot(shot_number, start_frame, end_frame)
        for shot_number, (start_frame, end_frame) in enumerate(pairwise((50, 80, 120, 200, 300)), 2)
    ]
    group = Group("group-1", make_span(50, 120), tuple(shots[1:3]), "Nets", ("mending",))
    return Description(
        media=Media(
            "films/reel%201.mp4", "ab" * 32, 276025, "mov,mp4", "h264", 720, 480, Fraction(15, 11), NTSC_RATE,
            interlaced=True, has_audio=True, stream=0, start_timecode="10:00:00;00", reel="A001",
            sound=(SoundStream(1, "pcm_s24le", 2, 48000, 24, "fre", CHANNELS, "../é 1.wav", "ab" * 32), SoundStream(2)),
            timecode_jumps=((290 / NTSC_RATE, "11:00:00;00"),), rate_assumed=True, files=2,
            stored_width=736, stored_height=486,
        ),
        span=make_span(0, 300),
        scenes=(
            Group("scene-1", make_span(0, 200), (shots[0], group, shots[3]), "Harbour"),
            Group("scene-2", make_span(200, 300), (replace(shots[4], confirmed=True),), None, ("at sea",),
                  confirmed=True, confidence=0.75),
        ),
        transitions=(Transition("transition-1", make_span(190, 210), TransitionKind.DISSOLVE, ("slow",)),),
        stretches=(
            Stretch("stretch-1", make_span(0, 10), StretchKind.BLACK),
            Stretch("stretch-2", make_span(5, 20), StretchKind.LOST, ("tape crease",)),
        ),
        index=(
            Cluster("cluster-1", ("shot-1",), (Cluster("cluster-2", ("shot-2", "shot-4")),)),
            Cluster("cluster-3", ("shot-3", "shot-5")),
        ),
        metadata=Metadata(
            "F/1", "Le Havre, été", "Boats.\nGulls.", "1956-07", "© P", "https://a.example/1", ("港",),
            (Creator("Roe, A. <B>", "director"), Creator("Port Film Unit", "production company")), ("newsreel",),
            ("boats", "gulls"), ("Le Havre, France", "Leith"), ("fr",), (("Shelf & box", "B4"),),
        ),
        fingerprint=bytes(range(256)) * 3,
        audio_fingerprint=bytes(range(255, 0, -1)),
        settings=(("motion-detail", "0.1"), ("note", 'a "b"\n')),
        tool="mp7gen 0.1.0",
        tracks=tuple(
            Track(
                kind.value, kind,
                (Cue(f"{kind}.cue-1", make_span(20, 90), "Bonjour <à>\ntous", 0.5, ("faint",),
                     **CUE_FIELDS_BY_KIND.get(kind, {})),),
                "fr", "mp7gen 0.3.0", (("source", "stream 3"),), ("0123456789",),
                b"packed vectors" if kind is TrackKind.PICTURES else None,
            )
            for kind in TrackKind
        ),
        baseline=Baseline(
            (Boundary(Fraction(0), "shot-1"),
             Boundary(200 / NTSC_RATE, "shot-5", TransitionKind.FADE, make_span(9, 21), 0.5)),
            (Boundary(Fraction(0), "scene-1"),), ("abcdef0123",), inherited=True,
            scene_scores=((200 / NTSC_RATE, 1.5),),
        ),
    )  # fmt: skip


def make_description_with_cuts(boundary_frames, rate=NTSC_RATE, **media):
    """Return a description with one scene, and a shot between each two consecutive `boundary_frames`."""
    shots = tuple(
        make_shot(shot_number, *frame_range, rate)
        for shot_number, frame_range in enumerate(pairwise(boundary_frames), 1)
    )
    span = make_span(boundary_frames[0], boundary_frames[-1], rate)
    media = Media(**{"uri": "reel.mov", "frame_rate": rate} | media)
    return Description(media, span, (Group("scene-1", span, shots),), tool="mp7gen 0.1.0")
