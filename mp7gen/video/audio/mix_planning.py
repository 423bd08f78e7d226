"""Choose the channels of the main mix and of any other mixes, from a survey of all channels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from mp7gen.model.audio_channels import MAIN_MIX, AudioChannel, ChannelRole
from mp7gen.model.audio_selection import format_channel
from mp7gen.video.audio.audio_source import StreamHeader
from mp7gen.video.audio.channel_survey import ChannelSurvey, SurveyResult
from mp7gen.video.audio.group_comparison import ChannelGroup, GroupComparison, find_active_windows, is_speech_like
from mp7gen.video.audio.mixing import MixPlan
from mp7gen.video.audio.stream_decoder import UNKNOWN_POSITION

SURROUND_POSITIONS = "FL", "FR", "FC", "LFE", "SL", "SR"  # The order of SMPTE ST 320 and EBU R 123.
MIN_MAIN_ACTIVITY_RATIO = 0.2  # A group with much less sound than another, such as only a slate, is not the programme.
MIN_DUAL_MONO_WINDOWS = 4  # Not fitted. Two people may talk at once for a few seconds.


def plan_mixes(
    survey: ChannelSurvey, headers: Sequence[StreamHeader], selection: str | None, *, is_sampled: bool = False
) -> MixPlan:
    """Return the role, mix and position of each channel.

    The channels in `selection`, if it is given, form the only mix. If `is_sampled`, the survey covered only parts of
    the file, so silent channels stay in the mix.
    """
    ordered = sorted(headers, key=lambda header: (header.is_commentary, not header.is_default, header.index))
    result = survey.build_result([header.index for header in ordered])
    planner = _MixPlanner(result, ordered, is_sampled=is_sampled)
    mixes = [planner.plan_selected_mix(selection)] if selection else planner.plan_automatic_mixes()
    assignments = {
        index: (number, position) for number, mix in enumerate(mixes, MAIN_MIX) for index, position in mix.items()
    }
    names = [format_channel(channel.key.stream_index, channel.key.channel_index) for channel in result.channels]
    plan: MixPlan = {}
    for index, channel in enumerate(result.channels):
        copy_of = None if channel.original is None else names[channel.original]
        described = AudioChannel(channel.role, copy_of, *assignments.get(index, (None, None)))
        plan[channel.key.stream_index] = (*plan.get(channel.key.stream_index, ()), described)
    return plan


def _join_groups(groups: Iterable[ChannelGroup]) -> ChannelGroup:
    return {index: position for group in groups for index, position in group.items()}


class _MixPlanner:
    """`headers` and the survey's channels are in order of preference."""

    def __init__(self, survey: SurveyResult, headers: Sequence[StreamHeader], *, is_sampled: bool) -> None:
        self._survey, self._channels, self._is_sampled = survey, survey.channels, is_sampled
        header_by_stream = {header.index: header for header in headers}
        self._headers = [header_by_stream[channel.key.stream_index] for channel in self._channels]  # One per channel.

    def plan_selected_mix(self, selection: str) -> ChannelGroup:
        indices: list[int] = []
        kept = set()
        for item in selection.split(","):
            for index, channel in enumerate(self._channels):
                is_named = item == format_channel(channel.key.stream_index, channel.key.channel_index)
                if (is_named or item == str(channel.key.stream_index)) and index not in indices:
                    indices.append(index)
                    if is_named or self._may_have_programme(index):  # A named channel is heard whatever it carries.
                        kept.add(index)
        return _join_groups(self._restrict_group(group, kept or set(indices)) for group in self._iter_groups(indices))

    def plan_automatic_mixes(self) -> list[ChannelGroup]:
        """Return the main mix, and then each other mix that may have different speech."""
        all_groups = list(self._iter_groups(range(len(self._channels))))
        groups = [group for group in map(self._keep_programme_channels, all_groups) if group]
        silent_groups = [group for group in groups if not find_active_windows(self._survey, group).any()]
        groups = [part for group in groups if group not in silent_groups for part in self._split_languages(group)]
        if not groups:
            return self._plan_mix_without_programme(all_groups)
        groups = [group for group in groups if not any(self._is_stem_of(group, other) for other in groups)] or groups
        mixes: list[list[ChannelGroup]] = []
        for group in self._move_main_group_first(groups):
            if any(self._is_redundant(group, other) for mix in mixes for other in mix):
                continue
            if mix := next((mix for mix in mixes if all(self._can_sum(group, other) for other in mix)), None):
                mix.append(group)
            else:
                mixes.append([group])
        mixes[0] += [group for group in silent_groups if self._can_sum(group, mixes[0][0])]
        return [_join_groups(mix) for mix in mixes]

    def _plan_mix_without_programme(self, groups: list[ChannelGroup]) -> list[ChannelGroup]:
        """Return the first group with a tone, or else with silence. Timecode and data are never played."""
        for role in (ChannelRole.TONE, ChannelRole.SILENCE):
            indices = {index for index, channel in enumerate(self._channels) if channel.role is role}
            if group := next((group for group in groups if indices & group.keys()), None):
                if self._is_sampled:
                    indices |= {index for index in group if self._may_have_programme(index)}
                return [self._restrict_group(group, indices)]
        return []

    def _iter_groups(self, indices: Iterable[int]) -> Iterator[ChannelGroup]:
        """Yield each stream that has a credible layout, and divide the other channels into pairs and surround sets."""
        loose: list[int] = []
        for _, stream_indices in groupby(indices, lambda index: self._headers[index].index):
            members = list(stream_indices)
            has_layout = self._has_credible_layout(members)
            if loose and (has_layout or not self._has_same_purpose(loose[0], members[0])):
                yield from self._group_loose_channels(loose)
                loose = []
            if has_layout:
                yield {index: self._channels[index].position for index in members}
            else:
                loose += members
        yield from self._group_loose_channels(loose)

    def _has_credible_layout(self, members: list[int]) -> bool:
        """Return whether `members` are a whole stream that is stereo, or that really has its declared layout."""
        channels = [self._channels[index] for index in members]
        if len(channels) != channels[0].key.channel_count or len(channels) <= 2:
            return len(channels) == channels[0].key.channel_count == 2
        if any(channel.position == UNKNOWN_POSITION for channel in channels):
            return False
        if not self._headers[members[0]].is_lossless:
            return True
        # Muxers label any four, six or eight tape tracks as surround sound.
        by_position = {channel.position: channel for channel in channels}
        if "LFE" not in by_position or by_position["LFE"].is_full_range:
            return False
        return "FC" in by_position and by_position["FC"].is_full_range

    def _group_loose_channels(self, indices: list[int]) -> Iterator[ChannelGroup]:
        while indices:
            if self._is_surround_set(indices[:6]) and not (
                self._is_surround_set(indices[2:8]) and self._has_low_frequencies_only(indices[5])
            ):
                positions: Sequence[str] = SURROUND_POSITIONS
            else:
                positions = ("FL", "FR") if len(indices) > 1 else ("FC",)
            yield dict(zip(indices, positions, strict=False))
            indices = indices[len(positions) :]

    def _has_low_frequencies_only(self, index: int) -> bool:
        return self._channels[index].role.has_programme and not self._channels[index].is_full_range

    def _is_surround_set(self, indices: list[int]) -> bool:
        full_range_flags = [self._channels[index].is_full_range for index in indices]
        if len(indices) < len(SURROUND_POSITIONS) or full_range_flags[:4] != [True, True, True, False]:
            return False
        return self._has_low_frequencies_only(indices[3]) or all(full_range_flags[4:])

    def _may_have_programme(self, index: int) -> bool:
        role = self._channels[index].role
        return role.has_programme or (self._is_sampled and role is ChannelRole.SILENCE)

    def _keep_programme_channels(self, group: ChannelGroup) -> ChannelGroup:
        """Return `group` without channels that have no programme, or that copy a channel outside it."""
        kept = {
            index
            for index in group
            if self._may_have_programme(index) and self._channels[index].original in (None, *group)
        }
        return self._restrict_group(group, kept)

    @staticmethod
    def _restrict_group(group: ChannelGroup, indices: set[int]) -> ChannelGroup:
        """Return the part of `group` in `indices`. A single channel moves to the centre."""
        restricted = {index: position for index, position in group.items() if index in indices}
        return dict.fromkeys(restricted, "FC") if len(restricted) == 1 else restricted

    def _split_languages(self, group: ChannelGroup) -> list[ChannelGroup]:
        """Split a pair of channels that have different speech at the same times."""
        if len(group) == 2 and self._may_be_dual_mono(group):
            first, second = ({index: "FC"} for index in group)
            if GroupComparison(self._survey, first, second).has_competing_speech:
                return [first, second]
        return [group]

    def _may_be_dual_mono(self, pair: ChannelGroup) -> bool:
        """Return False for the stereo stream of an audio recording, which may be music that is panned to the sides."""
        if self._channels[min(pair)].key.channel_count != 2:
            return True
        window_count = self._survey.has_programme[:, list(pair)].all(axis=1).sum()
        return self._headers[min(pair)].has_picture and bool(window_count >= MIN_DUAL_MONO_WINDOWS)

    def _move_main_group_first(self, groups: list[ChannelGroup]) -> list[ChannelGroup]:
        candidates = [group for group in groups if not self._headers[min(group)].is_commentary] or groups
        activities = [find_active_windows(self._survey, group).sum() for group in candidates]
        min_activity = MIN_MAIN_ACTIVITY_RATIO * max(activities)
        main = next(group for group, activity in zip(candidates, activities, strict=True) if activity >= min_activity)
        return [main, *(group for group in groups if group is not main)]

    def _has_same_purpose(self, first_index: int, second_index: int) -> bool:
        first, second = self._headers[first_index], self._headers[second_index]
        return (first.language, first.is_commentary) == (second.language, second.is_commentary)

    def _may_have_same_speech(self, first: ChannelGroup, second: ChannelGroup) -> bool:
        """Return whether neither is commentary on the other, and they are not tagged with different languages."""
        headers = self._headers[min(first)], self._headers[min(second)]
        languages = {header.language for header in headers} - {None, "zxx"}
        return len(languages) < 2 and headers[0].is_commentary == headers[1].is_commentary

    def _is_stem_of(self, group: ChannelGroup, other: ChannelGroup) -> bool:
        """Return whether `group` is the music and effects of `other`."""
        if group is other or not self._may_have_same_speech(group, other) or is_speech_like(self._survey, group):
            return False
        return GroupComparison(self._survey, group, other).is_first_part_of_second

    def _is_redundant(self, group: ChannelGroup, other: ChannelGroup) -> bool:
        return (
            self._may_have_same_speech(group, other) and GroupComparison(self._survey, group, other).is_same_programme
        )

    def _can_sum(self, first: ChannelGroup, second: ChannelGroup) -> bool:
        """Return whether the groups are separate microphones or stems of one programme."""
        indices = min(first), min(second)
        if not (self._has_same_purpose(*indices) and all(map(self._is_master_track, indices))):
            return False
        comparison = GroupComparison(self._survey, first, second)
        return not (comparison.has_shared_sound or comparison.has_competing_speech)

    def _is_master_track(self, index: int) -> bool:
        """Return False for a compressed stereo or surround stream, which is always a complete alternative."""
        channel = self._channels[index]
        is_loose = channel.key.channel_count == 1 or channel.position == UNKNOWN_POSITION
        return is_loose or self._headers[index].is_lossless
