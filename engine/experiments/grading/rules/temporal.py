"""One-step and n-step temporal difference updates."""

from collections.abc import Iterator, Sequence

from gridq.engine.core.arrays import Floats
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.experiments.grading.recording import Entry, Recording, Step
from gridq.engine.experiments.grading.rules.base import Options, Prediction, TableRule, Update, apply_updates
from gridq.engine.experiments.grading.rules.form import (
    RETURN_FAULTS,
    TRUNCATION_FAULT,
    EpisodeEnd,
    Fault,
    Order,
    make_fault,
)


def _get_next_entry(entry: Entry, step: Step) -> list[Entry]:
    return [(step.next_state, entry[1])]


class OneStepRule(TableRule):
    faults = (
        TRUNCATION_FAULT,
        make_fault(Mistake.WRONG_ENTRY, "It updates next_state, instead of state.", get_entries=_get_next_entry),
        make_fault(Mistake.WRONG_ENTRY, "It writes to next_state, instead of state.",
                   get_entries=_get_next_entry, reads_written_entry=False),
        make_fault(Mistake.WRONG_ENTRY, "It updates the entry of next_action, instead of action.",
                   get_entries=lambda entry, step: [(step.state, step.next_action % step.before.shape[1])]),
        make_fault(Mistake.WRONG_ENTRY, "It updates the greedy action, instead of the action taken.",
                   get_entries=lambda entry, step: [(step.state, int(step.before[step.state].argmax()))]),
        make_fault(Mistake.WRONG_ENTRY, "It updates every action of the state, instead of the action taken.",
                   get_entries=lambda entry, step: [(step.state, each) for each in range(step.before.shape[1])]),
        make_fault(Mistake.SKIPPED_UPDATE, "It makes no update on termination, and so never learns the last reward.",
                   get_entries=lambda entry, step: [] if step.terminated else [entry]),
        make_fault(Mistake.SKIPPED_UPDATE, "It makes no update at the last step of an episode.",
                   get_entries=lambda entry, step: [] if step.is_last else [entry]),
        make_fault(Mistake.SKIPPED_UPDATE, "It makes no update when the reward is 0, so values cannot spread.",
                   get_entries=lambda entry, step: [entry] if step.reward else []),
        make_fault(Mistake.WRONG_STEP_SIZE, "On termination it assigns the reward, without alpha.",
                   assigns_terminal_reward=True),
        make_fault(Mistake.WRONG_STEP_SIZE, "Its step size is 1 / N at the Nth visit, instead of context.alpha.",
                   averages_samples=True),
    )  # fmt: skip

    def predict_step(self, step: Step, memory: None) -> Iterator[Prediction]:
        return (Prediction(updates, None) for updates in self.iterate_updates(step, step.before))

    def iterate_updates(self, step: Step, table: Floats) -> Iterator[list[Update]]:
        """Yield each way in which `step` may update `table`."""
        form = self.form
        alpha = 1 if step.terminated and form.assigns_terminal_reward else form.alpha
        if form.averages_samples:
            alpha = 1 / sum(each.entry == step.entry for each in self.recording.steps[: step.number])
        for next_value in self.list_next_values(table, step):
            target = self.compute_target([step], next_value)
            yield [
                self.compute_update(entry, table[entry if form.reads_written_entry else step.entry], target, alpha)
                for entry in form.get_entries(step.entry, step)
            ]


class SarsaRule(OneStepRule):
    """A learner may learn its next action by waiting for the next step. It then cannot learn from a truncation."""

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return {"is_delayed": [False, True]}

    def predict_step(self, step: Step, memory: None) -> Iterator[Prediction]:
        if not self.options["is_delayed"]:
            yield from super().predict_step(step, memory)
            return
        previous = self.recording.steps[step.number - 2]
        is_first = step.number == 1 or previous.is_last
        for delayed in [[]] if is_first else self.iterate_updates(previous, step.before):
            if step.is_last:
                table = apply_updates(step.before, delayed)
                yield from (Prediction(delayed + own, None) for own in self.iterate_updates(step, table))
            if not step.terminated:
                yield Prediction(delayed, None)


class NStepRule(TableRule):
    """Its memory is the index of the oldest step that awaits its update."""

    initial_memory = 0
    faults = (
        TRUNCATION_FAULT,
        *RETURN_FAULTS,
        make_fault(Mistake.SKIPPED_UPDATE, "It never updates the last n − 1 steps of an episode.",
                   termination=EpisodeEnd.DISCARD, truncation=EpisodeEnd.DISCARD),
        make_fault(Mistake.BUFFER_NOT_RESET, "Its window runs on from one episode into the next.",
                   termination=EpisodeEnd.KEEP, truncation=EpisodeEnd.KEEP),
        make_fault(Mistake.BUFFER_NOT_RESET, "Its window runs on from a truncated episode into the next.",
                   truncation=EpisodeEnd.KEEP),
        make_fault(Mistake.WRONG_ENTRY, "It updates the newest step of its window, instead of the oldest.",
                   get_entries=lambda entry, step: [step.entry]),
    )  # fmt: skip

    @classmethod
    def list_options(cls, recording: Recording) -> Options:
        return {
            "n_steps": [each for each in recording.list_setting_values("n_steps", 1, 100) if each == int(each)],
            "termination": [EpisodeEnd.FLUSH],
            "truncation": [EpisodeEnd.FLUSH, EpisodeEnd.DISCARD],
            "order": [Order.FORWARD, Order.BACKWARD],
            "rereads_next_value": [True, False],
        }

    @classmethod
    def list_faults(cls, recording: Recording) -> list[Fault]:
        faults, count = super().list_faults(recording), recording.problem.settings.n_steps
        return faults + [
            make_fault(Mistake.WRONG_STEP_COUNT, f"It sums {other} rewards when n_steps is {count}.", n_steps=other)
            for other in range(2, 8)
            if recording.declares_setting("n_steps")
        ]

    def skip_step(self, step: Step) -> None:
        self.memories = {step.number: None}

    def predict_step(self, step: Step, memory: int) -> Iterator[Prediction]:
        end = self.options["termination" if step.terminated else "truncation"] if step.is_last else EpisodeEnd.KEEP
        first_pending = max(memory, step.number + 1 - int(self.options["n_steps"]))
        due = list(range(memory, step.number if end is EpisodeEnd.FLUSH else first_pending))
        if self.options["order"] is Order.BACKWARD:  # The update of a full window comes first, or is part of the rest.
            orders = [due[::-1], [*due[: first_pending - memory], *due[first_pending - memory :][::-1]]]
        else:
            orders = [due]
        for order in orders:
            for choice in range(len(self.list_next_values(step.before, step))):
                updates = self._list_updates(step, order, choice)
                yield Prediction(updates, first_pending if end is EpisodeEnd.KEEP else step.number)

    def _list_updates(self, step: Step, indices: Sequence[int], choice: int) -> list[Update]:
        table, updates = step.before.copy(), []
        for index in indices:
            window = self.recording.steps[index : step.number]
            source = table if self.options["rereads_next_value"] else step.before
            target = self.compute_target(window, self.list_next_values(source, step)[choice])
            for entry in self.form.get_entries(window[0].entry, step):
                updates.append(self.compute_update(entry, table[entry], target, self.form.alpha))
                table[entry] = updates[-1].new_value
        return updates
