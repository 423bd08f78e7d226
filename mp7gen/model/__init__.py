"""The data model: a `Description` of one video, as a tree of frozen dataclasses.

Times are exact fractions of a second, measured from where a player starts the file. Import every class from
this package, including those that `audio_channels.py`, `time_span.py` and `tracks.py` define.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from mp7gen.model.audio_channels import AudioChannel as AudioChannel
from mp7gen.model.audio_channels import ChannelRole as ChannelRole
from mp7gen.model.derived_title import DerivedTitle as DerivedTitle
from mp7gen.model.derived_title import TitleEvidence as TitleEvidence
from mp7gen.model.time_span import Span as Span
from mp7gen.model.tracks import AudioClass as AudioClass
from mp7gen.model.tracks import Cue as Cue
from mp7gen.model.tracks import TextType as TextType
from mp7gen.model.tracks import Track as Track
from mp7gen.model.tracks import TrackKind as TrackKind
from mp7gen.model.tracks import TrackSetting as TrackSetting
from mp7gen.model.tracks import Word as Word
from mp7gen.model.waveform import Waveform as Waveform

# Every frame is resized to this (width, height), whatever its aspect ratio. EdgeHistogram needs sides of 70 or more.
ANALYSIS_FRAME_SIZE = 128, 80
HISTOGRAM_BINS = 32
HISTOGRAM_TOTAL = 10240
HISTOGRAMS_BYTE_COUNT = 3 * HISTOGRAM_BINS * 2  # the length of `Keyframe.histograms`


class Motion(StrEnum):
    """A type of camera motion, in the order of ISO's schema elements. In PAN_RIGHT the image content moves left."""

    PAN_LEFT = "pan-left"
    PAN_RIGHT = "pan-right"
    TILT_DOWN = "tilt-down"
    TILT_UP = "tilt-up"
    ROLL_CLOCKWISE = "roll-clockwise"
    ROLL_ANTICLOCKWISE = "roll-anticlockwise"
    ZOOM_IN = "zoom-in"
    ZOOM_OUT = "zoom-out"
    FIXED = "fixed"


class TransitionKind(StrEnum):
    """The type of boundary between two shots."""

    CUT = "cut"
    DISSOLVE = "dissolve"
    FADE = "fade"
    WIPE = "wipe"
    GRADUAL = "gradual"  # any other gradual transition


class StretchKind(StrEnum):
    """The type of content or defect that a `Stretch` marks."""

    BLACK = "black"
    COLOUR_BARS = "colour-bars"
    SNOW = "snow"  # the noise of a tape or a receiver with no signal
    LEADER = "leader"  # a countdown or clock before the programme
    CREDITS = "credits"  # scrolling text
    LOST = "lost"  # corrupt or missing frames
    BREAK = "break"  # the first frame after a timestamp discontinuity or a change of frame size


@dataclass(frozen=True, slots=True)
class ScalableColor:
    """The MPEG-7 ScalableColor descriptor: the Haar coefficients of an HSV histogram."""

    coefficients: tuple[int, ...]
    bitplanes_discarded: int = 0


@dataclass(frozen=True, slots=True)
class ColorLayout:
    """The MPEG-7 ColorLayout descriptor: per plane, the DC coefficient and then the AC coefficients in zigzag order."""

    y: tuple[int, ...]
    cb: tuple[int, ...]
    cr: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class DominantColor:
    """The MPEG-7 DominantColor descriptor.

    `colours` has up to eight entries, most frequent first, each as (percentage quantized to 0..31, 8-bit red, green,
    blue).
    """

    spatial_coherency: int
    colours: tuple[tuple[int, int, int, int], ...]


@dataclass(frozen=True, slots=True)
class MotionActivity:
    """The MPEG-7 MotionActivity descriptor."""

    intensity: int  # 1..5
    dominant_direction: int | None = None  # 0..7


@dataclass(frozen=True, slots=True)
class Keyframe:
    """A representative frame of a shot, with its visual descriptors.

    `histograms` concatenates the Y, U and V histograms. Each has `HISTOGRAM_BINS` little-endian 16-bit counts, scaled
    to a total of `HISTOGRAM_TOTAL`.
    """

    id: str
    span: Span
    scalable_color: ScalableColor | None = None
    color_layout: ColorLayout | None = None
    edge_histogram: tuple[int, ...] | None = None
    dominant_color: DominantColor | None = None
    histograms: bytes | None = None
    annotations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CameraMove:
    """One camera motion within a micro-segment.

    `presence` is the fraction of the micro-segment that the motion lasts, times 127. `amount` is its mean speed while
    it lasts, capped at 1, times 2047. Speed is in frame widths per second for pan and tilt, log scale per second for
    zoom, and radians per second for roll; it is 0 for a fixed camera.
    """

    motion: Motion
    presence: int
    amount: int = 0

    @property
    def speed(self) -> float:
        return self.amount / 2047


@dataclass(frozen=True, slots=True)
class MicroSegment:
    """A part of a shot with one kind of camera motion. `moves` is empty if the frames have no trackable detail."""

    id: str
    span: Span
    moves: tuple[CameraMove, ...] = ()
    annotations: tuple[str, ...] = ()

    @property
    def main_moves(self) -> tuple[CameraMove, ...]:
        """The moves that last for at least half of the micro-segment."""
        return tuple(move for move in self.moves if move.presence >= 64)


@dataclass(frozen=True, slots=True)
class Shot:
    """The frames between two transitions. `confidence`, from 0 to 1, applies to the boundary at the shot's start."""

    id: str
    span: Span
    confidence: float | None = None
    colour: ScalableColor | None = None  # GoFGoPColor, averaged
    activity: MotionActivity | None = None
    micro_segments: tuple[MicroSegment, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    title: str | None = None
    annotations: tuple[str, ...] = ()
    # Its start was set or confirmed manually. `baseline.find_manual_boundary_ids` also detects direct edits of the XML.
    confirmed: bool = False

    @property
    def display_title(self) -> str | None:
        """Equal to `title`, because no title is derived for a shot. See `Group.display_title`."""
        return self.title


@dataclass(frozen=True, slots=True)
class Group:
    """Consecutive shots: a scene at the top level of the table of contents, or a group nested inside one."""

    id: str
    span: Span
    children: tuple[Group | Shot, ...]
    title: str | None = None
    annotations: tuple[str, ...] = ()
    confirmed: bool = False  # see `Shot.confirmed`
    derived_title: DerivedTitle | None = None  # only of a scene; `title` is a person's, and takes precedence
    is_title_deleted: bool = False  # a person deleted the derived title, so none is derived again
    confidence: float | None = None  # from 0 to 1, that a scene starts here; only of a detected scene after the first

    @property
    def display_title(self) -> str | None:
        """A person's title, or else the text of the derived title."""
        return self.title or (self.derived_title.text if self.derived_title else None)

    @property
    def title_evidence(self) -> TitleEvidence | None:
        """The source of `display_title`, or None unless that is the derived title."""
        return self.derived_title.evidence if self.derived_title and not self.title else None

    @property
    def title_origin(self) -> str | None:
        """Who chose `display_title`: "person", "chapter" or "machine". It is None if there is no title."""
        if self.title or not self.derived_title:
            return "person" if self.title else None
        return "machine" if self.derived_title.is_generated else "chapter"

    def shots(self) -> Iterator[Shot]:
        """Yield the shots at any depth below this group, in order."""
        for child in self.children:
            if isinstance(child, Group):
                yield from child.shots()
            else:
                yield child


@dataclass(frozen=True, slots=True)
class Transition:
    """A gradual transition. The boundary between its two shots lies inside `span`; every other boundary is a cut."""

    id: str
    span: Span
    kind: TransitionKind
    annotations: tuple[str, ...] = ()


class Opening(NamedTuple):
    """The transition into a shot. `kind` is None for a video's first shot, and `transition` is None for a cut."""

    kind: TransitionKind | None
    transition: Transition | None = None


@dataclass(frozen=True, slots=True)
class Stretch:
    """A time range of special content, such as black frames, independent of shots. Different kinds may overlap."""

    id: str
    span: Span
    kind: StretchKind
    annotations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Cluster:
    """A node of the index: visually similar shots, listed in `shot_ids` or in the nested `clusters`."""

    id: str
    shot_ids: tuple[str, ...] = ()
    clusters: tuple[Cluster, ...] = ()

    def iter_shot_ids(self) -> Iterator[str]:
        """Yield the shot ids of this cluster and of all nested clusters."""
        yield from self.shot_ids
        for cluster in self.clusters:
            yield from cluster.iter_shot_ids()


@dataclass(frozen=True, slots=True)
class Boundary:
    """The start of a shot or scene. `extent` is the span of its gradual transition, if it has one."""

    time: Fraction
    id: str | None = None  # of the segment that starts here
    kind: TransitionKind | None = None
    extent: Span | None = None
    confidence: float | None = None
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class Baseline:
    """A record of the shot detection pass's output. Any difference from it is a manual edit."""

    shots: tuple[Boundary, ...]
    scenes: tuple[Boundary, ...]
    digests: tuple[str, ...]  # of each shot's camera motion and keyframes, each scene's groups, each stretch, the index
    inherited: bool = False  # built from a file that had no baseline, so it may include manual edits
    # Each detected shot's start, and the evidence in the frames and audio that it starts a scene, as log odds.
    scene_scores: tuple[tuple[Fraction, float], ...] = ()


@dataclass(frozen=True, slots=True)
class SoundStream:
    """Technical metadata of one audio stream."""

    stream: int  # stream index in the container
    codec: str | None = None
    channels: int | None = None
    sample_rate: int | None = None
    bits: int | None = None  # bits per sample, if the codec has a fixed sample size
    language: str | None = None
    roles: tuple[AudioChannel, ...] = ()  # one per channel; empty until the audio passes have run
    file: str | None = None  # for a film scan's sound file: its path relative to the frames' directory
    sha256: str | None = None  # of that file


@dataclass(frozen=True, slots=True)
class Media:
    """Technical metadata of the video file. Any field may be missing from another tool's description."""

    uri: str | None = None
    sha256: str | None = None
    file_size: int | None = None
    container: str | None = None
    codec: str | None = None
    width: int | None = None  # in pixels, after cropping and before applying rotation and pixel aspect ratio
    height: int | None = None
    aspect: Fraction | None = None  # display aspect ratio: width / height
    frame_rate: Fraction | None = None  # nominal; never used to compute timestamps
    interlaced: bool = False
    has_audio: bool = False
    stream: int | None = None  # index of the video stream in the container
    start_timecode: str | None = None  # of the first frame: "10:00:00:00", or "10:00:00;00" for drop frame
    reel: str | None = None
    sound: tuple[SoundStream, ...] = ()
    timecode_jumps: tuple[tuple[Fraction, str], ...] = ()  # (time, timecode) at each timecode discontinuity
    rate_assumed: bool = False  # the files do not specify a frame rate
    files: int | None = None  # file count, if the video spans several files; `uri` names the first
    is_audio_only: bool = False  # an audio recording; its `frame_rate` is only the rate of its timecode
    stored_width: int | None = None  # before cropping; set only if the frame is cropped
    stored_height: int | None = None


class Creator(NamedTuple):
    """A person or organisation credited with a role in the video."""

    name: str
    role: str = "creator"


@dataclass(frozen=True, slots=True)
class Metadata:
    """Catalogue metadata and annotations of the whole video."""

    identifier: str | None = None
    title: str | None = None
    summary: str | None = None
    date: str | None = None  # YYYY, YYYY-MM, YYYY-MM-DD, or free text such as "c. 1921". See `dates.span_of`.
    rights: str | None = None
    uri: str | None = None  # the archive's URI for the video, stored in addition to `Media.uri`
    annotations: tuple[str, ...] = ()
    creators: tuple[Creator, ...] = ()
    genres: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()  # language tags, such as "fr" or "pt-BR"
    fields: tuple[tuple[str, str], ...] = ()  # any other catalogue fields, as (name, value)


class Original(NamedTuple):
    """The XML document that a description was read from. Writing copies from it whatever the model cannot represent."""

    xml: bytes
    as_read: Description
    id_mapping: Mapping[str, str]  # maps a segment id in `xml` to the id of the segment that replaced it
    other_videos: tuple[str, ...] = ()  # the labels of the videos in `xml` that were not read


@dataclass(frozen=True, slots=True)
class Description:
    """Everything known about one video or audio recording.

    `span` starts at the first frame. The scenes cover it without gaps or overlaps, and so do the shots. In an
    audio recording, the scenes are its sections, and the shots are the passages within them.
    """

    media: Media
    span: Span
    scenes: tuple[Group, ...] = ()
    transitions: tuple[Transition, ...] = ()
    stretches: tuple[Stretch, ...] = ()
    index: tuple[Cluster, ...] = ()
    metadata: Metadata = Metadata()
    fingerprint: bytes | None = None
    settings: tuple[tuple[str, str], ...] = ()
    tool: str | None = None
    tracks: tuple[Track, ...] = ()
    baseline: Baseline | None = None  # absent in format 1 and in other tools' descriptions
    audio_fingerprint: bytes | None = None
    waveform: Waveform | None = None  # only of an audio recording
    originals: tuple[Original, ...] = field(default=(), compare=False, repr=False)

    @property
    def fully_checked(self) -> bool:
        """Whether every frame was decoded, so that `lost` includes all detectable corruption."""
        return ("every-frame", "true") in self.settings or self.tool == "mp7gen 0.1.0"  # 0.1.0 never skipped frames

    @property
    def shots(self) -> list[Shot]:
        return [shot for scene in self.scenes for shot in scene.shots()]

    @property
    def lost(self) -> list[Span]:
        """The time ranges whose frames could not be decoded."""
        return [stretch.span for stretch in self.stretches if stretch.kind is StretchKind.LOST]

    @property
    def problems(self) -> list[str]:
        """The error messages of passes that could not read their source, such as a subtitle file."""
        return [track.problem for track in self.tracks if track.problem]

    def get_shot_openings(self) -> dict[str, Opening]:
        """Map each shot's id to the transition into that shot."""
        shots, cut = self.shots, Opening(TransitionKind.CUT)
        opening_by_shot_id = {shot.id: Opening(None) for shot in shots[:1]}
        pending_transitions = sorted(self.transitions, key=lambda transition: transition.span, reverse=True)
        for shot in shots[1:]:
            opening_by_shot_id[shot.id] = cut
            while pending_transitions and pending_transitions[-1].span.start <= shot.span.start:
                transition = pending_transitions.pop()
                if transition.span.end_exclusive >= shot.span.start:
                    opening_by_shot_id[shot.id] = Opening(transition.kind, transition)
                    break
        return opening_by_shot_id
