"""What each audio channel of a file carries, and which mix it is heard in."""

from dataclasses import dataclass
from enum import StrEnum

MAIN_MIX = 1  # The mix that the audio passes, clips and the browser use. Other mixes are only transcribed.


class ChannelRole(StrEnum):
    """The content of a channel. Programme sound that starts with a line-up tone is `PROGRAMME`."""

    PROGRAMME = "programme"
    SILENCE = "silence"
    TONE = "tone"
    TIMECODE = "timecode"  # linear timecode (LTC)
    DATA = "data"  # SMPTE ST 337 bursts, such as Dolby E
    COPY = "copy"
    INVERTED_COPY = "inverted-copy"

    @property
    def has_programme(self) -> bool:
        return self in (ChannelRole.PROGRAMME, ChannelRole.COPY, ChannelRole.INVERTED_COPY)


@dataclass(frozen=True, slots=True)
class AudioChannel:
    """One channel of an audio stream."""

    role: ChannelRole
    copy_of: str | None = None  # the original channel, as "STREAM:CHANNEL" with channels numbered from 1
    mix: int | None = None  # the number of the mix that includes it
    position: str | None = None  # its loudspeaker in that mix, by FFmpeg's name, such as "FL"
