"""The workspace's knowledge base: kept up to date with its runs, changed by a person's acts, and shared."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Unpack, get_args

from mapro_core.errors import DamagedRunError, InputError
from mapro_core.knowledge import curating, preview, sharing
from mapro_core.knowledge.clearing import cleared
from mapro_core.knowledge.curating import Amendments
from mapro_core.knowledge.evidence import Evidence, Seen, breakdown
from mapro_core.knowledge.fitting import most_promising, refinements_for
from mapro_core.knowledge.harvest import saved_mutations, sighting_of, sightings
from mapro_core.knowledge.preview import use_of
from mapro_core.knowledge.records import MOST_BYTES, Base, Entry, Harvest, Place, Status, id_of, wording_of
from mapro_core.knowledge.refinements import Refinement, holder_of, most_like, ranked, refinements_of, suggestion
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.view import RunView
from mapro_core.search.fitted_refinements import FittedRefinement
from mapro_core.store.database import Database
from mapro_core.store.knowledge import Act, KnowledgeStore
from mapro_core.store.runs import RunRecord, RunStore

__all__ = ["Act", "Amendments", "Entry", "Evidence", "KnowledgeBase", "Plan", "Refinement", "Seen", "Status"]
__all__ += ["MOST_BYTES", "breakdown", "most_like", "most_promising", "ranked", "use_of"]

READING = 2  # Added to a harvest's progress. Raising it makes every run be read again, and that reading win imports.


@dataclass(frozen=True)
class Plan:
    """An act that has not been done, and the `changes` that it would make to what new runs get."""

    label: str
    act: Callable[[Base], Base]
    changes: tuple[preview.Change, ...]
    undoes: Act | None = None


class KnowledgeBase:
    """Safe to share between threads, and with other processes. Each act is one transaction, and can be undone.

    An act takes the entries as the person saw them, and is refused if someone has changed one since. One whose effect
    on runs is not plain from its name is planned first, and then carried out.
    """

    def __init__(self, database: Database, runs: RunStore, open_run: Callable[[str], RunView]) -> None:
        self._database, self._runs, self._open_run = database, runs, open_run
        self._store = KnowledgeStore(database)
        self._weighed: list[tuple[Base, dict[str, Refinement]]] = []
        self._quotes: dict[str, dict[str, bool]] = {}  # by run, whether each text quotes one of its rows

    def refinements(self) -> Mapping[str, Refinement]:
        """Every entry and suggestion by id, with the evidence of all runs up to now."""
        self.harvest()
        return self._refinements(self._store.load())

    def find(self, key: str) -> Refinement | None:
        """The refinement with this id, the one that it was merged into, or the one that a suggestion has grown into."""
        refinements = self.refinements()
        if found := refinements.get(self._store.load().successor(key) or key):
            return found
        holders = (each for each in refinements.values() if any(id_of(s.sighting.text) == key for s in each.seen))
        return next(holders, None)

    def entry(self, key: str) -> Entry:
        if refinement := self.find(key):
            return refinement.entry
        raise InputError(f"There is no entry {key!r}. `mapro knowledge list --all` shows those there are.")

    def conflicts(self) -> list[tuple[Entry, Entry]]:
        """Ours and theirs, for each entry that an import could not merge."""
        return sharing.conflicts(self._store.load())

    def last_act(self) -> Act | None:
        return self._store.last_act()

    def known_roles(self) -> set[str]:
        """The places, and the agents of this workspace's runs and of imported evidence."""
        names = {each.agent for harvest in self._store.load().harvests.values() for each in harvest.sightings}
        for record in self._runs.records():
            with suppress(DamagedRunError):
                names.update(self._open_run(record.id).pipeline.names)
        return {name.casefold() for name in (*get_args(Place), *names)}

    def known_pipelines(self) -> set[str]:
        return {harvest.task.casefold() for harvest in self._store.load().harvests.values()}

    def refinements_for(self, pipeline: Pipeline, simulated: bool) -> tuple[FittedRefinement, ...]:
        """The approved entries that fit a new run's agents, and the retired ones that it must keep out."""
        return refinements_for(self.refinements().values(), pipeline, simulated) if self._store.has_entries() else ()

    def harvest(self) -> None:
        """Read the mutations of each run that has moved on since it was last read."""
        known = self._store.load().harvests
        records = self._runs.records()
        fresh = {}
        for record in (r for r in records if r.id not in known or known[r.id].progress != _progress(r)):
            with suppress(DamagedRunError):  # The list of runs reports it.
                fresh[record.id] = self._harvest(record, known.get(record.id))
        if fresh:

            def add(base: Base) -> Base:
                undeleted = {record.id: fresh[record.id] for record in self._runs.records() if record.id in fresh}
                return replace(base, harvests={**base.harvests, **undeleted})

            self._change(None, add)

    def forget(self, run_id: str) -> None:
        """Drop a run's evidence, and the suggestions that only it had. Entries that a person touched stay."""
        self._quotes.pop(run_id, None)
        self._change(None, lambda base: curating.without_run(base, self._refinements(base), run_id))

    def save_from(self, run: RunView, candidate_id: int) -> Entry:
        """Approve the text of a mutation. A deletion or a vetoed addition gives an entry to avoid."""
        history = run.history
        if not (found := sighting_of(history, run.steering, history.candidates[candidate_id], "")):
            raise InputError("This mutation adds or deletes no text to keep. Write an entry on the Knowledge page.")
        verdicts = self._quotes.setdefault(run.id, {})
        safe = cleared(run.task, history, [found], verdicts)
        if not safe or safe[0].text != found.text:
            where = next((f" in “{line}”" for line in found.text.splitlines() if verdicts.get(line)), "")
            raise InputError(
                f"This text quotes a row{where}, and entries get shared. Edit that out of the mutation, "
                "or write the entry on the Knowledge page."
            )
        avoid = found.deleted != (run.steering.status(history, candidate_id) == "vetoed")
        seen = Seen(run.id, Harvest(run.pipeline.name, run.simulated, 0, ()), safe[0])
        draft = replace(suggestion("", found.text, [seen]), avoid=avoid)
        holder = holder_of(draft.text, self.refinements().values())
        same = holder.entry if holder and wording_of(holder.entry.text) == wording_of(draft.text) else None
        if same and (same.status, same.avoid) == ("approved", avoid):
            return same
        return self._write("save from a card", draft)

    def saved_from(self, run: RunView) -> frozenset[int]:
        """The run's mutations whose refinement is an approved entry."""
        return saved_mutations(run.history, run.steering, self._store.load().entries.values())

    def write(self, **fields: Unpack[Amendments]) -> Entry:
        """Add an approved entry."""
        return self._write("write", replace(Entry("", ""), **fields))

    def amend(self, entries: Sequence[Entry], status: Status | None = None, **amendments: Unpack[Amendments]) -> None:
        """Approve, retire, reword or tag."""
        label = {"approved": "approve", "retired": "retire"}.get(status or "", "edit")
        self._change(label, lambda base: curating.amend(base, self._unchanged(base, entries), status, **amendments))

    def plan_merge(self, entries: Sequence[Entry]) -> Plan:
        return self._plan("merge", lambda base: curating.merge(base, self._unchanged(base, entries)))

    def plan_split(self, entry: Entry, wordings: Collection[str]) -> Plan:
        return self._plan("split", lambda base: curating.split(base, self._unchanged(base, [entry])[0], wordings))

    def plan_settle(self, entry: str, take_theirs: bool, seen: Entry | None = None) -> Plan:
        return self._plan("settle", lambda base: sharing.settle(base, entry, take_theirs, seen))

    def plan_undo(self, seen: Act | None = None) -> Plan:
        """Of the latest act, which must be `seen` if that is given."""
        if not (act := seen or self._store.last_act()):
            raise InputError("There is nothing to undo in the knowledge base.")

        def undo(now: Base) -> Base:
            with self._database.transaction():
                if self._store.last_act() != act:
                    raise InputError("The latest act is now another one. Look again before you undo it.")
                return curating.restored(now, self._store.before(act, now), act.label)

        return replace(self._plan(f"undo {act.label}", undo), undoes=act)

    def plan_import(self, files: Iterable[tuple[str, bytes]], encoding: str | None = None) -> tuple[Plan, sharing.News]:
        """Of knowledge files, given by name and content: all of them or, if one is unsound, none."""
        from mapro_core.knowledge.file import read_shared

        shared = [read_shared(name, content, encoding) for name, content in files]

        def absorb(base: Base) -> Base:
            own = {record.id for record in self._runs.records()}
            for each in shared:
                base = sharing.absorb(base, each, own)
            return base

        self.harvest()
        before = self._store.load()
        after = absorb(before)
        news = sharing.news(before, after, self._refinements(before), self._refinements(after))
        label = "typed import" if all(each.is_typed for each in shared) else "import"
        return Plan(label, absorb, self._changes(before, after)), news

    def carry_out(self, plan: Plan) -> None:
        """It is refused if it would now change anything else than was shown."""

        def as_shown(before: Base) -> Base:
            after = plan.act(before)
            if self._changes(before, after) != plan.changes:
                raise InputError("The knowledge base was changed elsewhere in the meantime. Look at this again.")
            if plan.undoes:
                self._store.forget(plan.undoes)
            return after

        self._change(None if plan.undoes else plan.label, as_shown)

    def export(self) -> str:
        from mapro_core.knowledge.export import to_yaml

        self.harvest()
        base = self._store.load()
        return to_yaml(base, self._refinements(base))

    def playbook(self) -> str:
        from mapro_core.knowledge.export import to_playbook

        return to_playbook(self.refinements().values())

    def _plan(self, label: str, act: Callable[[Base], Base]) -> Plan:
        self.harvest()
        before = self._store.load()
        return Plan(label, act, self._changes(before, act(before)))

    def _changes(self, before: Base, after: Base) -> tuple[preview.Change, ...]:
        return preview.changes(self._refinements(before).values(), self._refinements(after).values())

    def _change(self, act: str | None, change: Callable[[Base], Base]) -> Base:
        with self._database.transaction():
            before = self._store.load()
            self._store.save(before, change(before), act)
            return self._store.load()

    def _write(self, label: str, draft: Entry) -> Entry:
        self.harvest()
        base = self._change(label, lambda base: curating.write(base, self._refinements(base), draft))
        return next(e for e in base.entries.values() if e.is_listed and wording_of(e.text) == wording_of(draft.text))

    def _refinements(self, base: Base) -> dict[str, Refinement]:
        """The latest two are kept: a plan looks at the base before and after it."""
        weighed = self._weighed
        found = next((pair for pair in weighed if pair[0] is base), None) or (base, refinements_of(base))
        self._weighed = [found, *(pair for pair in weighed if pair is not found)][:2]
        return found[1]

    def _unchanged(self, base: Base, entries: Sequence[Entry]) -> list[Refinement]:
        refinements = self._refinements(base)
        if any(
            entry.id not in refinements or refinements[entry.id].entry.revisions != entry.revisions for entry in entries
        ):
            raise InputError("This entry was changed elsewhere in the meantime. Look at it again.")
        return [replace(refinements[entry.id], entry=entry) for entry in entries]

    def _harvest(self, record: RunRecord, earlier: Harvest | None) -> Harvest:
        """A run that was opened from a file gives nothing: its evidence comes with its owner's knowledge file."""
        run = self._open_run(record.id)
        setup = run.setup
        if setup.recorded:
            return Harvest(setup.pipeline.name, setup.simulated, _progress(record), ())

        def model_of(agent: str) -> str:
            return setup.models.playing("agent", agent).spec

        history, groups = run.history, {each.candidate: each.group for each in earlier.sightings} if earlier else {}
        found = list(sightings(run.task, history, run.steering, model_of, setup.inherited))
        safe = cleared(run.task, history, found, self._quotes.setdefault(run.id, {}))
        seen = tuple(replace(each, group=groups.get(each.candidate, "")) for each in safe)
        return Harvest(setup.pipeline.name, setup.simulated, _progress(record), seen)


def _progress(record: RunRecord) -> int:
    return record.steps + record.revision + READING
