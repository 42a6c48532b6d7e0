"""Whatever three people do and whichever files they exchange, runs get only what a person approved and was shown."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from mapro_core.errors import InputError
from mapro_core.knowledge.refinements import ranked
from mapro_core.pipeline.graph import Agent, Pipeline
from mapro_core.runs.workspace import Workspace
from tests.knowledge.bases import WORDINGS, base_of, exported, harvest, seen, take_in

AGENTS = {"reader": "first", "critic": "middle", "labeller": "last"}
PIPELINE = Pipeline(
    "reviews",
    tuple(Agent(name, "Work.") for name in AGENTS),
    (("reader", "critic"), ("critic", "labeller")),
    "labeller",
)
TEXTS = st.sampled_from([*WORDINGS[:3], "Cite it.", "Use French.", "Skim it."])
WHO, PICK = st.integers(0, 2), st.integers(0, 5)


def evidence_of(number):
    agent, place = list(AGENTS.items())[number]
    texts = (WORDINGS[number], WORDINGS[number + 1], "Cite it.", f"Name topic{number}.")
    return exported(base_of(**{f"r{number}": harvest(*(seen(text, agent=agent, place=place) for text in texts))}))


def given_to_runs(base):
    """As a new run would have it, and not as the preview describes it."""
    found = {}
    for each in base.refinements_for(PIPELINE, simulated=False):
        if not each.retired:
            found.setdefault(each.text, set()).add((each.avoid, each.agents, each.when))
    return found


def state_of(base):
    return {
        key: (str(refinement.entry), sorted((each.run, each.sighting.candidate) for each in refinement.seen))
        for key, refinement in base.refinements().items()
    }


class Team(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.bases = [Workspace(self.folder / name).knowledge for name in "abc"]
        self.approved = set()

    @initialize(shared=st.booleans())
    def start(self, shared):
        for number, base in enumerate(self.bases):
            take_in(base, *map(evidence_of, range(3) if shared else [number]))
        self.files = [base.export() for base in self.bases]

    def picked(self, who, pick):
        refinements = ranked(self.bases[who].refinements().values())
        return refinements[pick % len(refinements)]

    def carry_out(self, base, plan):
        before = given_to_runs(base)
        base.carry_out(plan)
        after = given_to_runs(base)
        changed = {text for text in {*before, *after} if before.get(text) != after.get(text)}
        assert changed <= {change.text for change in plan.changes}
        held = [wording for refinement in base.refinements().values() for wording in refinement.entry.held]
        assert len(held) == len(set(held))
        assert {(text, use[0]) for text, uses in after.items() for use in uses} <= self.approved

    @rule(who=WHO, pick=PICK, status=st.sampled_from(["approved", "approved", "retired"]))
    def decide(self, who, pick, status):
        entry = self.picked(who, pick).entry
        self.bases[who].amend([entry], status)
        if status == "approved":
            self.approved.add((entry.text, entry.avoid))

    @rule(who=WHO, pick=PICK, text=TEXTS)
    def reword(self, who, pick, text):
        entry = self.picked(who, pick).entry
        with suppress(InputError):
            self.bases[who].amend([entry], text=text)
            if entry.status == "approved":
                self.approved.add((text, entry.avoid))

    @rule(who=WHO, text=TEXTS, avoid=st.booleans())
    def write(self, who, text, avoid):
        before = given_to_runs(self.bases[who])
        with suppress(InputError):
            self.bases[who].write(text=text, avoid=avoid)
            self.approved.add((text, avoid))
        assert before.items() <= given_to_runs(self.bases[who]).items()

    @rule(who=WHO, first=PICK, second=PICK)
    def merge(self, who, first, second):
        base, entries = self.bases[who], [self.picked(who, pick).entry for pick in (first, second)]
        before = given_to_runs(base)
        with suppress(InputError):
            self.carry_out(base, base.plan_merge(entries))
        if not all(entry.status == "approved" for entry in entries):
            assert given_to_runs(base) == before

    @rule(who=WHO, pick=PICK, last=st.booleans())
    def split(self, who, pick, last):
        base, refinement = self.bases[who], self.picked(who, pick)
        before, wordings = given_to_runs(base), refinement.other_wordings
        if wordings:
            self.carry_out(base, base.plan_split(refinement.entry, wordings[-1:] if last else wordings[:1]))
        assert given_to_runs(base) == before

    @rule(who=WHO)
    def undo(self, who):
        base = self.bases[who]
        if base.last_act().id > 1:
            self.carry_out(base, base.plan_undo())

    @rule(who=WHO, whose=WHO, old=st.none() | st.integers(0, 20))
    def take(self, who, whose, old):
        self.files.append(self.bases[whose].export())
        base, file = self.bases[who], self.files[-1 if old is None else old % len(self.files)]
        self.carry_out(base, base.plan_import([("team.yaml", file.encode())])[0])
        assert str(take_in(base, file)) == "Nothing new."

    @rule(who=WHO, take_theirs=st.booleans())
    def settle(self, who, take_theirs):
        base = self.bases[who]
        for _, theirs in base.conflicts()[:1]:
            self.carry_out(base, base.plan_settle(theirs.id, take_theirs, theirs))

    def exchange(self):
        for who, whose in ((0, 1), (0, 2), (1, 0), (2, 0)):
            base = self.bases[who]
            self.carry_out(base, base.plan_import([("team.yaml", self.bases[whose].export().encode())])[0])

    def teardown(self):
        """After a full exchange they agree or show a conflict, and once the lead has settled those, they agree."""
        try:
            self.exchange()
            if not any(base.conflicts() for base in self.bases):
                assert state_of(self.bases[0]) == state_of(self.bases[1]) == state_of(self.bases[2])
            for turn in range(3):
                for _ in range(20):
                    self.settle(0, take_theirs=bool((len(self.files) + turn) % 2))
                self.exchange()
                if not any(base.conflicts() for base in self.bases):
                    break
            assert not any(base.conflicts() for base in self.bases)
            assert state_of(self.bases[0]) == state_of(self.bases[1]) == state_of(self.bases[2])
            assert sum(len(refinement.seen) for refinement in self.bases[0].refinements().values()) == 12
        finally:
            shutil.rmtree(self.folder)


TestTeam = Team.TestCase
TestTeam.settings = settings(max_examples=30, stateful_step_count=30, derandomize=True, deadline=None)
