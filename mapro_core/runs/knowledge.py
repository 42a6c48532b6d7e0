"""The workspace's knowledge base: kept up to date with its runs, changed by a person's acts, and shared."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Unpack

from mapro_core.errors import InputError
from mapro_core.knowledge import curating, sharing
from mapro_core.knowledge.fitting import refinements_for
from mapro_core.knowledge.grouping import regrouped
from mapro_core.knowledge.harvest import lesson_of, quotation_check, sightings
from mapro_core.knowledge.lessons import Lesson, lessons_of
from mapro_core.knowledge.records import Base, Entry, Harvest, wording_of
from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.task import Refinement
from mapro_core.store.knowledge import Act as Act
from mapro_core.store.knowledge import KnowledgeStore
from mapro_core.store.runs import RunRecord

if TYPE_CHECKING:
    from mapro_core.runs.run import Run
    from mapro_core.runs.workspace import Workspace


class KnowledgeBase:
    """Safe to share between threads, and with other processes. Each act is one transaction, and can be undone.

    An act takes the entries as the person saw them, and is refused if someone has changed one since.
    """

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        self._store = KnowledgeStore(workspace.database)
        self._weighed: tuple[Base, dict[str, Lesson]] = (Base(), {})

    def lessons(self) -> Mapping[str, Lesson]:
        """Every entry and suggestion by id, with the evidence of all runs up to now."""
        self.harvest()
        return self._lessons(self._store.load())

    def find(self, key: str) -> Lesson | None:
        """The lesson with this id, or the one that it was merged into."""
        return self.lessons().get(self._store.load().successor(key))

    def entry(self, key: str) -> Entry:
        if lesson := self.find(key):
            return lesson.entry
        raise InputError(f"There is no entry {key!r}. `mapro knowledge list --all` shows those there are.")

    def conflicts(self) -> list[tuple[Entry, Entry]]:
        """Ours and theirs, for each entry that an import could not merge."""
        base = self._store.load()
        return [(base.entries[key], theirs) for key, theirs in base.conflicts.items()]

    def last_act(self) -> Act | None:
        return self._store.last_act()

    def refinements_for(self, pipeline: Pipeline, simulated: bool) -> tuple[Refinement, ...]:
        """The approved entries that fit a new run's agents."""
        return refinements_for(self.lessons().values(), pipeline, simulated) if self._store.has_approved() else ()

    def harvest(self) -> None:
        """Read the mutations of each run that has moved on since it was last read."""
        known = self._store.load().harvests
        records = self._workspace.store.records()
        stale = [r for r in records if r.id not in known or known[r.id].progress != r.steps + r.revision]
        if fresh := {record.id: self._harvest(record) for record in stale}:

            def add(base: Base) -> Base:
                undeleted = {
                    record.id: fresh[record.id] for record in self._workspace.store.records() if record.id in fresh
                }
                return regrouped(replace(base, harvests={**base.harvests, **undeleted}))

            self._change(None, add)

    def forget(self, run_id: str) -> None:
        """Drop a run's evidence, and the suggestions that only it had. Entries that a person touched stay."""

        def drop(base: Base) -> Base:
            rest = {run: harvest for run, harvest in base.harvests.items() if run != run_id}
            return regrouped(replace(base, harvests=rest)) if run_id in base.harvests else base

        self._change(None, drop)

    def save_from(self, run: "Run", candidate_id: int) -> Entry:
        """Approve a mutation's lesson, in its own words. A deletion or a vetoed addition gives an entry to avoid."""
        history = run.history
        if not (lesson := lesson_of(history, candidate_id)):
            raise InputError(
                "This mutation adds or deletes no short text to keep. Write an entry on the Knowledge page."
            )
        text, deleted = lesson
        if quotation_check(run.task, history)(text):
            raise InputError("This text quotes a row, and entries get shared. Write it anew on the Knowledge page.")
        avoid = deleted != (run.steering.status(history, candidate_id) == "vetoed")
        self.harvest()

        def save(base: Base) -> Base:
            if found := self._lessons(base).get(base.homes.get(wording_of(text), "")):
                wording = found.entry.text if found.entry.revisions else text
                return curating.amend(base, [found], text=wording, status="approved", avoid=avoid)
            return curating.write(base, text, avoid)

        return self._entry_with(text, self._change("save from a card", save))

    def write(self, text: str, avoid: bool = False, tags: Iterable[str] = (), roles: Iterable[str] = ()) -> Entry:
        return self._entry_with(
            text, self._change("write", lambda base: curating.write(base, text, avoid, tags, roles))
        )

    def amend(self, entries: Sequence[Entry], **amendments: Unpack[curating.Amendments]) -> None:
        """Approve, retire, reword or tag."""
        label = {"approved": "approve", "retired": "retire"}.get(amendments.get("status", ""), "edit")
        self._change(label, lambda base: curating.amend(base, self._unchanged(base, entries), **amendments))

    def merge(self, entries: Sequence[Entry]) -> None:
        """The first keeps its id and its text."""
        self._change("merge", lambda base: curating.merge(base, self._unchanged(base, entries)))

    def split(self, entry: Entry, wordings: Collection[str]) -> None:
        self._change("split", lambda base: curating.split(base, self._unchanged(base, [entry])[0], wordings))

    def settle(self, entry: str, take_theirs: bool) -> None:
        self._change("settle", lambda base: sharing.settle(base, entry, take_theirs))

    def undo(self, seen: Act | None = None) -> Act:
        """Take back the latest act, which must be `seen` if that is given."""
        with self._workspace.database.transaction():
            if not (act := self._store.last_act()):
                raise InputError("There is nothing to undo in the knowledge base.")
            if seen and seen != act:
                raise InputError(f"The latest act is now another one ({act.label}). Look again before you undo it.")
            self._change(
                None, lambda now: curating.restored(now, self._store.take_back(act, now), act.label != "import")
            )
        return act

    def import_files(self, files: Iterable[tuple[str, bytes]], dry_run: bool = False) -> sharing.News:
        """Merge knowledge files, given by name and content: all of them or, if one is unsound, none."""
        from mapro_core.knowledge.file import read_shared

        shared = [read_shared(name, content) for name, content in files]
        self.harvest()
        with self._workspace.database.transaction():
            before, own = self._store.load(), {record.id for record in self._workspace.store.records()}
            after = reduce(lambda base, each: sharing.absorb(base, each, own), shared, before)
            if not dry_run:
                self._store.save(before, after, "import")
        return sharing.news(before, after, self._lessons(before), self._lessons(after))

    def export(self) -> str:
        from mapro_core.knowledge.export import to_yaml

        self.harvest()
        base = self._store.load()
        return to_yaml(base, self._lessons(base))

    def playbook(self) -> str:
        from mapro_core.knowledge.export import to_playbook

        return to_playbook(self.lessons().values())

    def _change(self, act: str | None, change: Callable[[Base], Base]) -> Base:
        with self._workspace.database.transaction():
            before = self._store.load()
            self._store.save(before, change(before), act)
            return self._store.load()

    def _lessons(self, base: Base) -> dict[str, Lesson]:
        weighed = self._weighed
        if weighed[0] is not base:
            weighed = self._weighed = (base, lessons_of(base))
        return weighed[1]

    def _unchanged(self, base: Base, entries: Sequence[Entry]) -> list[Lesson]:
        lessons = self._lessons(base)
        if any(entry.id not in lessons or lessons[entry.id].entry.revisions != entry.revisions for entry in entries):
            raise InputError("This entry was changed elsewhere in the meantime. Look at it again.")
        return [replace(lessons[entry.id], entry=entry) for entry in entries]

    def _entry_with(self, text: str, base: Base) -> Entry:
        return base.entries[base.homes[wording_of(text)]]

    def _harvest(self, record: RunRecord) -> Harvest:
        """A run that was opened from a file gives nothing: its evidence comes with its owner's knowledge file."""
        run = self._workspace.open(record.id)
        setup = run.setup

        def model_of(agent: str) -> str:
            return setup.models.playing("agent", agent).spec

        seen = () if setup.recorded else sightings(run.task, run.history, run.steering, model_of, setup.inherited)
        return Harvest(setup.pipeline.name, setup.simulated, record.steps + record.revision, tuple(seen))
