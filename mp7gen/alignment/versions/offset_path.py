"""Choose an offset for each of B's samples, by the Viterbi algorithm with a beam of candidate offsets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.versions.offset_gains import compute_block_gains
from mp7gen.alignment.versions.version_pair import VersionPair
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import SAMPLE_RATE

STEPS_PER_SAMPLE = 3  # the resolution of the candidate offsets
BLOCK_SAMPLES = 4 * SAMPLE_RATE  # samples that share one list of candidate offsets
UNMATCHED_OFFSET = np.iinfo(np.int64).max // 2  # the state of a sample that is not in A
# Tuned on benchmarks/compare_versions.py, seed 1. Costs are in units of gain: a well-matched sample gains about 1.5.
_BEAM_WIDTH = 6  # offsets that each block passes to the next
_EDIT_COST, EDIT_COST_AT_CUT = 6.0, 2.0  # for a change of offset; half is for leaving the old one
# For the offset that aligns the versions' starts or ends. In black, nothing else determines the offset.
_ALIGNED_END_BONUS = 1.0
_STEP_COST = np.array(1.5)  # for changing the offset by one step; a ufunc takes an array faster than a float
_ADJACENT_STEPS = np.array([[-1], [0], [1]])


class _Checkpoint(NamedTuple):
    """What backtracking needs of one block. The totals within the block are computed again if its path changes."""

    b_samples: Integers
    states: Integers  # ascending offsets in steps, which end with `UNMATCHED_OFFSET`
    initial_totals: AnyFloats
    is_constant: Booleans  # whether the best path to each state has that state throughout the block


def compute_end_offsets(pair: VersionPair) -> Integers:
    """Return the two offsets, in steps, that align the versions' starts and their ends."""
    a_positions, b_positions = (
        version.to_sample_positions(np.array([version.start, version.end])) for version in (pair.a, pair.b)
    )
    return np.array([round(offset * STEPS_PER_SAMPLE) for offset in (a_positions - pair.speed * b_positions).tolist()])


def find_best_path(pair: VersionPair, get_block_offsets: Callable[[int], Integers], radius_steps: int) -> Integers:
    """Return the offset of each of B's samples, in steps, or `UNMATCHED_OFFSET`.

    Each block tries the offsets within `radius_steps` of `get_block_offsets(block_index)`, and those within one step of
    the best states so far.
    """
    sample_count, end_offsets = len(pair.b.sketches), compute_end_offsets(pair).tolist()
    switch_costs, nearby_steps = _compute_switch_costs(pair), np.arange(-radius_steps, radius_steps + 1)[:, None]

    def advance_block(b_samples: Integers, states: Integers, totals: AnyFloats) -> tuple[AnyFloats, AnyFloats]:
        """Return the block's gains, and the result of `_advance_totals`."""
        gains = np.zeros((len(b_samples), len(states)))
        gains[:, :-1] = compute_block_gains(pair, b_samples, states[:-1] / STEPS_PER_SAMPLE)
        for row, sample, end_offset in zip((0, -1), (0, sample_count - 1), end_offsets, strict=True):
            if b_samples[row] == sample:
                gains[row] += _ALIGNED_END_BONUS * (states == end_offset)
        return gains, _advance_totals(totals, states, switch_costs[b_samples], gains)

    states: Integers = np.array([UNMATCHED_OFFSET])
    totals: AnyFloats = np.zeros(1)
    checkpoints = []
    for block_index, first_sample in enumerate(range(0, sample_count, BLOCK_SAMPLES)):
        b_samples: Integers = np.arange(first_sample, min(first_sample + BLOCK_SAMPLES, sample_count))
        previous_states, survivors = states, states[(-totals[:-1]).argsort()[:_BEAM_WIDTH]]
        candidates = get_block_offsets(block_index) + nearby_steps, survivors + _ADJACENT_STEPS, states[-1:]
        states = np.array(sorted(set(np.concatenate(candidates, axis=None).tolist())))  # faster than `np.unique`
        previous_indices = previous_states.searchsorted(states)
        totals = totals[previous_indices]
        totals[previous_states[previous_indices] != states] = -np.inf
        gains, history = advance_block(b_samples, states, totals)
        checkpoints.append(_Checkpoint(b_samples, states, totals, (history[:-1] + gains == history[1:]).all(axis=0)))
        totals = history[-1]
    path = [int(states[totals.argmax()])]
    for b_samples, states, totals, is_constant in reversed(checkpoints):
        if is_constant[states.searchsorted(path[-1])]:
            path += [path[-1]] * len(b_samples)
            continue
        history = advance_block(b_samples, states, totals)[1]
        for previous_totals, switch_cost in zip(history[-2::-1], switch_costs[b_samples[::-1]], strict=True):
            path.append(_find_previous_state(path[-1], states, previous_totals, switch_cost))
    return np.array(path[-2::-1])


def _compute_switch_costs(pair: VersionPair) -> AnyFloats:
    """Return the cost of leaving or of entering an offset, before each of B's samples."""
    edit_costs = np.full(len(pair.b.sketches) + 1, _EDIT_COST)
    for rounding_shift in (-0.3, 0.3):
        cut_samples = np.rint(pair.b.to_sample_positions(pair.b.cut_times) + rounding_shift).astype(int)
        edit_costs[cut_samples.clip(0, len(pair.b.sketches))] = EDIT_COST_AT_CUT
    edit_costs[0] = 0
    switch_costs: AnyFloats = edit_costs / 2
    return switch_costs


def _advance_totals(totals: AnyFloats, states: Integers, switch_costs: AnyFloats, gains: AnyFloats) -> AnyFloats:
    """Return `totals`, followed by the total of the best path to each state after each row of `gains`.

    A path may stay, step to an adjacent offset, or switch to any offset by way of the unmatched state.
    """
    # The loop's cost is that of its calls. A column of -inf between offsets that are not adjacent lets it use slices.
    columns = np.empty(len(states), int)
    columns[0], columns[1:] = 1, np.minimum(states[1:] - states[:-1], 2)
    columns = columns.cumsum()
    history = np.full((len(gains) + 1, columns[-1]), -np.inf)
    history[0, columns[:-1]], history[1:, columns[:-1]] = totals[:-1], gains[:, :-1]
    unmatched_totals = [unmatched_total := totals.item(-1)]
    rows = history[:, 1:-1]
    previous, entry_totals = rows[0], np.empty(rows.shape[1])
    for below, above, current, switch_cost in zip(
        history[:, :-2], history[:, 2:], rows[1:], switch_costs.tolist(), strict=False
    ):
        unmatched_total = max(unmatched_total, previous.item(previous.argmax()) - switch_cost)
        unmatched_totals.append(unmatched_total)
        np.maximum(below, above, out=entry_totals)
        entry_totals -= _STEP_COST
        np.maximum(entry_totals, previous, out=entry_totals)
        np.maximum(entry_totals, unmatched_total - switch_cost, out=entry_totals)
        current += entry_totals  # The row held its gains.
        previous = current
    history = history.take(columns, axis=1, mode="clip")
    history[:, -1] = unmatched_totals
    return history


def _find_previous_state(state: int, states: Integers, previous_totals: AnyFloats, switch_cost: float) -> int:
    """Return the state from which `_advance_totals` reached `state`. In a tie, staying and then stepping win."""
    totals_by_state = dict(zip(states.tolist(), previous_totals.tolist(), strict=True))
    exit_totals = previous_totals - switch_cost * (states != UNMATCHED_OFFSET)
    transitions = [
        (totals_by_state[state], state),
        *((totals_by_state.get(other, -np.inf) - float(_STEP_COST), other) for other in (state - 1, state + 1)),
        (exit_totals.max() - switch_cost * (state != UNMATCHED_OFFSET), int(states[exit_totals.argmax()])),
    ]
    return max(transitions, key=lambda transition: transition[0])[1]
