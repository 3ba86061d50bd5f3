"""The coordinator in a hostile world, from one seed: repeats, delays, crashes and zombies."""

import random
from collections import Counter
from datetime import timedelta

from tests.support.engine import START, outputs_of
from vouchline_contracts import events
from vouchline_contracts.envelope import decode, encode
from vouchline_contracts.model import content_digest
from vouchline_contracts.runs import TERMINAL
from vouchline_services.coordinator.batch import Batch, Incoming
from vouchline_services.coordinator.domain import evolve, wake_time
from vouchline_workflows.screening.graphs import SCREENING

RUNS = 3


class World:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = START
        self.healthy = False
        self.ids = iter(range(10**9))
        # The coordinator's tables, and what it has committed to its outbox.
        self.runs, self.inbox, self.log = {}, {}, []
        self.to_coordinator, self.to_roles = [], []
        self.people_said = {}
        request = events.RunRequested(workflow=SCREENING, inputs={}, requester="t1")
        for number in range(RUNS):
            self.tell("review", f"r{number}", request)

    def tell(self, role, run_id, report):
        attributes = {"id": f"e{next(self.ids)}", "time": self.now, "subject": run_id}
        self.to_coordinator.append(encode(role, report, **attributes))

    def step(self):
        actions = (self.coordinate, self.act_as_a_role, self.let_time_pass, self.meddle)
        self.random.choices(actions, weights=(10, 10, 3, 0 if self.healthy else 1))[0]()

    def heal_and_drain(self):
        self.healthy = True
        while self.to_coordinator or self.to_roles or any(map(wake_time, self.runs.values())):
            self.step()

    def chance(self, probability):
        return not self.healthy and self.random.random() < probability

    def coordinate(self, due=()):
        self.random.shuffle(self.to_coordinator)
        taken = self.to_coordinator[: self.random.randint(1, 4)]
        batch = Batch(dict(self.runs), dict(self.inbox), self.now)
        for message in taken:
            batch.take_in(Incoming.of(message))
        for run_id in due:
            batch.wake(run_id, self.now)
        if self.chance(0.1):
            return  # A crash before the commit.
        self.runs |= batch.changed_runs
        self.inbox |= batch.first_seen
        decided = [decode(message.body) for message in batch.outgoing.values()]
        self.log += decided
        self.to_roles += decided * (2 if self.chance(0.1) else 1)
        # A crash before the acknowledgement leaves the messages to come again.
        if not self.chance(0.2):
            del self.to_coordinator[: len(taken)]

    def let_time_pass(self):
        self.now += timedelta(seconds=self.random.choice((0.1, 1, 5, 40)))
        timers = {run_id: wake_time(run) for run_id, run in self.runs.items()}
        self.coordinate([run_id for run_id, time in timers.items() if time and time <= self.now])

    def act_as_a_role(self):
        while self.to_roles:
            event = self.to_roles.pop(self.random.randrange(len(self.to_roles)))
            if isinstance(event.data, events.AttemptAssigned):
                return self.work(event)
            if isinstance(event.data, events.ReviewRequested):
                return self.review(event)

    def work(self, event):
        step = event.data.definition
        attempt = {"step": step.name, "attempt": event.data.attempt}
        if self.chance(0.3):
            self.tell(step.role, event.subject, events.StepAlive(**attempt))
            # It dies with its lease, or is slow and answers whenever it pleases.
            if self.chance(0.5):
                self.to_roles.append(event)
        elif self.chance(0.2):
            self.tell(step.role, event.subject, events.StepFailed(**attempt, code="timeout"))
        else:
            gate = ("blocked" if self.chance(0.1) else "passed") if step.verifies else None
            outputs = outputs_of(step, salt=self.random.random())
            report = events.StepCompleted(**attempt, outputs=outputs, gate=gate)
            self.tell(step.role, event.subject, report)

    def review(self, event, role="review"):
        approved = self.random.random() < 0.6
        outputs = {"decision": content_digest(self.random.random())}
        if role == "review":
            self.people_said[outputs["decision"]] = approved
        asked = {"review_id": event.data.review_id, "digest": event.data.digest}
        decided = events.ReviewDecided(**asked, approved=approved, reviewer="t2", outputs=outputs)
        self.tell(role, event.subject, decided)

    def meddle(self):
        run_id = f"r{self.random.randrange(RUNS + 1)}"
        pauses = [each for each in self.log if isinstance(each.data, events.ReviewRequested)]
        if pauses and self.chance(0.4):
            self.review(self.random.choice(pauses), self.random.choice(("review", "eligibility")))
        elif self.chance(0.1):
            self.tell("review", run_id, events.CancelRequested(requester="t1"))
        else:
            self.tell("review", run_id, events.RetryRequested(requester="t1"))

    def check_safety(self):
        """Replays the log, checking each decision against the state that it was made in."""
        replayed = {}
        accepted = Counter()
        for event in self.log:
            before, decision = replayed.get(event.subject), event.data
            if event.runversion is None:
                assert isinstance(decision, events.InputRefused)
                continue
            after = replayed[event.subject] = evolve(event.subject, before, decision)
            assert after.version == event.runversion
            if before and before.status in TERMINAL:
                assert isinstance(decision, events.InputRefused)
                assert after.status == before.status
            if isinstance(decision, events.ResultAccepted):
                state = before.steps[decision.step]
                assert (state.status, state.attempt) == ("running", decision.attempt)
                accepted[event.subject, decision.step] += 1
            if isinstance(decision, events.AttemptAssigned):
                assert decision.attempt <= before.steps[decision.step].last_attempt_allowed
            if after.status in ("approved", "rejected"):
                assert after.steps["verify"].gate == "passed"
                assert self.people_said[after.artifacts["decision"]] == (after.status == "approved")
        assert max(accepted.values(), default=1) == 1
        assert replayed == self.runs

    def check_convergence(self):
        assert len(self.runs) == RUNS
        assert {run.status for run in self.runs.values()} <= TERMINAL | {"failed", "blocked"}


def simulate(seed):
    world = World(seed)
    for _ in range(150):
        world.step()
    world.heal_and_drain()
    world.check_safety()
    world.check_convergence()
    return world
