"""Play seeded random keys, seeks, reloads and edits in two tabs against a slow server, and compare with a model.

Each tab changes the boundaries of its own half of the video, so the result does not depend on how their requests
interleave. Both add notes anywhere. For longer runs, set MP7GEN_EDIT_SEEDS (such as "1 2 3") and MP7GEN_EDIT_STEPS.
"""

import os
import random
from dataclasses import dataclass, replace

import pytest

import mp7gen
from mp7gen.store import writer
from tests.report.browsers import PLAYER
from tests.server.conftest import MASTER_KEY
from tests.server.slow_server import open_two_tabs

SEEDS = [int(seed) for seed in os.environ.get("MP7GEN_EDIT_SEEDS", "1").split()]
STEP_COUNT = int(os.environ.get("MP7GEN_EDIT_STEPS", "28"))
FRAME_RATE, HALF_FRAME_COUNT = 25, 100
MAX_DELAY_SECONDS = 0.15
IS_IDLE = "!document.querySelector('#toast.progress:not([hidden])')"


@dataclass(frozen=True)
class ExpectedState:
    """The frames at which the shots and scenes of one half start, and the notes that its tab has typed."""

    cuts: frozenset[int]
    scene_starts: frozenset[int]
    notes: frozenset[str] = frozenset()


class SimulatedUser:
    """Operates one tab, and predicts the result of each key from the documented meaning of that key."""

    def __init__(self, tab, first_frame, rng):
        self.tab, self._rng, self._frames = tab, rng, range(first_frame, first_frame + HALF_FRAME_COUNT)
        self.state = ExpectedState(frozenset(self._frames[::FRAME_RATE]), frozenset({first_frame}))
        self.frame_by_word, self.title_words = {}, set()
        self._undo_states, self._actions = [], self._generate_actions()

    def open_page(self, url):
        self.tab.open_url(url)
        self.tab.wait_until_paused()

    def _generate_actions(self):
        """Yield the actions in shuffled rounds, so that a short run has every kind."""
        count_by_action = {
            self.split_shot: 3,
            self.join_shots: 1,
            self.toggle_scene: 2,
            self.move_boundary: 1,
            self.add_note: 2,
            self.set_title: 1,
            self.undo_edit: 3,
            self.reload_page: 1,
        }
        while True:
            counts = list(count_by_action.values())
            yield from self._rng.sample(list(count_by_action), sum(counts), counts=counts)

    def play_step(self):
        if self._rng.random() < 0.5 or self._read_frame() not in self._frames:
            self._seek_to_frame(self._rng.choice(self._frames[2:-2]))
            self.tab.press_keys(*self._rng.choices(",.", k=self._rng.randrange(3)))
        action, frame = next(self._actions), self._read_frame()
        print(self._frames.start, action.__name__, frame)
        action(frame)

    def _seek_to_frame(self, frame):
        self.tab.evaluate_script(f"{PLAYER}.seek({frame / FRAME_RATE})")

    def _read_frame(self):
        *_, seconds, frames = self.tab.get_texts(".clock")[0].split(":")
        return int(seconds) * FRAME_RATE + int(frames)

    def _find_shot_start(self, frame):
        return max(cut for cut in self.state.cuts if cut <= frame)

    def _record_edit(self, *, is_undoable=True, **changes):
        """Update the state. If not `is_undoable`, the effect of an undo would depend on timing, so none is played."""
        self._undo_states = [*self._undo_states, self.state] if is_undoable else []
        self.state = replace(self.state, **changes)

    def split_shot(self, frame):
        self.tab.press_keys("s")
        if frame not in self.state.cuts:
            self._record_edit(cuts=self.state.cuts | {frame})

    def join_shots(self, frame):
        if (start := self._find_shot_start(frame)) == self._frames.start:
            return
        self.tab.press_keys("j")
        cuts, scene_starts = self.state.cuts - {start}, self.state.scene_starts
        if start in scene_starts:  # The scene then starts with its next shot.
            scene_starts = scene_starts - {start} | set(sorted(cut for cut in cuts if cut > start)[:1])
        self._record_edit(cuts=cuts, scene_starts=scene_starts)

    def toggle_scene(self, frame):
        if (start := self._find_shot_start(frame)) != self._frames.start:
            self.tab.press_keys("g")
            self._record_edit(scene_starts=self.state.scene_starts ^ {start})

    def move_boundary(self, frame):
        start = self._find_shot_start(frame)
        end = min((cut for cut in self.state.cuts if cut > frame), default=self._frames.stop)
        if frame == start or self._frames.start == start or end == self._frames.stop or end - frame == frame - start:
            return
        self.tab.press_keys("m")
        old_frame = end if end - frame < frame - start else start
        cuts, scene_starts = (
            frozenset(frame if start == old_frame else start for start in starts)
            for starts in (self.state.cuts, self.state.scene_starts)
        )
        self._record_edit(cuts=cuts, scene_starts=scene_starts)

    def _create_word(self, frame):
        """Return a new word. Its letters are shortcuts, so they edit shots if they miss their field."""
        word = f"{self._rng.choice('sjgm')}{self._frames.start // HALF_FRAME_COUNT}{len(self.frame_by_word)}"
        self.frame_by_word[word] = frame
        return word

    def add_note(self, frame, final_keys=("Enter",)):
        if self._rng.random() < 0.3:
            self._seek_to_frame(self._rng.randrange(2 * HALF_FRAME_COUNT))
            frame = self._read_frame()
        word = self._create_word(frame)
        self.tab.press_keys("a", *word, *final_keys)
        self._record_edit(notes=self.state.notes | {word}, is_undoable=frame in self._frames and bool(final_keys))

    def set_title(self, frame):
        word = self._create_word(frame)
        self.title_words.add(word)
        self.tab.press_keys("t")
        # Select the old title and replace it in one task, as a page update in between would clear the selection.
        self.tab.evaluate_script(f"(document.activeElement.select(), document.execCommand('insertText', 0, '{word}'))")
        self.tab.press_keys("Enter")
        self._record_edit(is_undoable=False)

    def undo_edit(self, _frame):
        """Undo up to three edits, and redo some of them."""
        undo_count = min(self._rng.randint(1, 3), len(self._undo_states))
        redo_count = self._rng.randint(0, undo_count)
        self.tab.press_keys(*["Control+z"] * undo_count, *["Control+y"] * redo_count)
        for _ in range(undo_count - redo_count):
            self.state = self._undo_states.pop()

    def reload_page(self, frame):
        self.tab.wait_until(IS_IDLE)  # Otherwise the browser asks whether to leave.
        if self._rng.random() < 0.7:
            self.add_note(frame)
            self.add_note(self._read_frame(), final_keys=())
        self.open_page(self.tab.evaluate_script("location.href"))


def index_shots_by_word(description):
    return {word: shot for shot in description.shots for word in (shot.title, *shot.annotations) if word}


def get_start_frames(segments):
    return {segment.span.start * FRAME_RATE for segment in segments}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_word_and_cut_is_saved_where_the_page_showed_it(tab, slow_server, store, monkeypatch, seed):
    mp7gen.edit(store / MASTER_KEY, "scene", HALF_FRAME_COUNT / FRAME_RATE)
    saved_descriptions, save_description = [], writer.save_description

    def save_and_record(*arguments, **keywords):
        save_description(*arguments, **keywords)
        saved_descriptions.append(arguments[-1])

    monkeypatch.setattr(writer, "save_description", save_and_record)
    rng, delay_rng = random.Random(seed), random.Random(seed)
    slow_server.get_delay_seconds = lambda: delay_rng.uniform(0, MAX_DELAY_SECONDS)
    with open_two_tabs(tab) as tabs:
        users = [SimulatedUser(tabs[index], index * HALF_FRAME_COUNT, rng) for index in range(2)]
        for user in users:
            user.open_page(f"{slow_server.url}/watch?video={MASTER_KEY}")
        for user in rng.sample(users, STEP_COUNT, counts=[STEP_COUNT // 2] * 2):
            user.play_step()
        conflicting_words = set()
        for user in users:
            user.tab.wait_until(IS_IDLE)
            conflicting_words |= set(
                user.tab.evaluate_script(
                    "[...document.querySelectorAll('#unsaved-texts textarea')].map((field) => field.value)"
                )
            )

    final_description = mp7gen.read(store / MASTER_KEY)
    assert get_start_frames(final_description.shots) == users[0].state.cuts | users[1].state.cuts
    assert get_start_frames(final_description.scenes) == users[0].state.scene_starts | users[1].state.scene_starts
    title_words = users[0].title_words | users[1].title_words
    assert index_shots_by_word(final_description).keys() - title_words == users[0].state.notes | users[1].state.notes
    assert conflicting_words <= title_words

    # Later edits move a word with its shot, so its position is checked in the first version that has it.
    frame_by_word, previous_shots = users[0].frame_by_word | users[1].frame_by_word, {}
    for shot_by_word in map(index_shots_by_word, saved_descriptions):
        new_words = shot_by_word.keys() & frame_by_word.keys()
        for word in new_words:
            span = shot_by_word[word].span
            assert span.start * FRAME_RATE <= frame_by_word.pop(word) < span.end_exclusive * FRAME_RATE, word
        for lost_word in title_words & previous_shots.keys() - shot_by_word.keys():
            assert previous_shots[lost_word].id in {shot_by_word[word].id for word in new_words & title_words}
        previous_shots = shot_by_word
    assert frame_by_word.keys() == conflicting_words
