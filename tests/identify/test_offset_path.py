"""Test the Viterbi step of `compare` against its definition."""

import numpy as np
import pytest

from mp7gen.alignment.versions.offset_path import UNMATCHED_OFFSET, _advance_totals, _find_previous_state


def compute_transition_cost(previous_state, state, switch_cost):
    switch_total = switch_cost * ((previous_state != UNMATCHED_OFFSET) + (state != UNMATCHED_OFFSET))
    return min({0: 0, 1: 1.5}.get(abs(state - previous_state), np.inf), switch_total)


@pytest.mark.parametrize("seed", range(10))
def test_totals_and_backtracking_follow_the_best_transitions(seed):
    rng = np.random.default_rng(seed)
    states = [*sorted(rng.choice(np.arange(-8, 8), 1 + seed, replace=False).tolist()), UNMATCHED_OFFSET]
    # Multiples of a quarter give exact sums and many ties.
    gains, switch_costs = rng.integers(-6, 10, (12, len(states))) / 4, rng.choice([0.0, 1.0, 3.0], 12)
    gains[:, -1] = 0
    initial_totals = np.append(rng.choice([-np.inf, 0, 2], len(states) - 1), 0)
    history = _advance_totals(initial_totals, np.array(states), switch_costs, gains)
    assert history[0].tolist() == initial_totals.tolist()
    for previous_totals, totals, row, switch_cost in zip(history[:-1], history[1:], gains, switch_costs, strict=True):
        for state, total, gain in zip(states, totals, row, strict=True):
            totals_by_previous_state = {
                previous_state: previous_total - compute_transition_cost(previous_state, state, switch_cost) + gain
                for previous_state, previous_total in zip(states, previous_totals, strict=True)
            }
            assert total == max(totals_by_previous_state.values())
            previous_state = _find_previous_state(state, np.array(states), previous_totals, switch_cost)
            assert totals_by_previous_state[previous_state] == total
            assert previous_state == state or totals_by_previous_state[state] < total
