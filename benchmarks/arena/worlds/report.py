"""The tables of the text worlds. Every cost is read from a curve by the arena's rule, seed by seed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from benchmarks.arena.curves import SAME_SCORE, cost_ratio
from benchmarks.arena.worlds.study import Outcome
from benchmarks.arena.worlds.world import World

REAL_LOSS = 0.02
MOST_OF_THE_GAIN = 0.9
OVERALL = "**overall**"


@dataclass(frozen=True)
class Contest:
    """Outcomes on one world, all in the same order of seeds."""

    world: World
    ours: Sequence[Outcome]
    peers: Mapping[str, Sequence[Outcome]]

    @property
    def best_peer(self) -> str:
        return max(self.peers, key=lambda name: _mean_score(self.peers[name]))

    def ratios(self, peer: str, share_of_gain: float = 1.0) -> list[float]:
        """Our cost to reach the peer's last score over its own cost. It is infinite where we never do."""
        found = (
            cost_ratio(ours.curve, theirs.curve, theirs.start + share_of_gain * (theirs.score - theirs.start))
            for ours, theirs in zip(self.ours, self.peers.get(peer, ()), strict=False)
        )
        return [ratio for ratio in found if ratio is not None]

    def leads(self, peer: str) -> list[float]:
        return [ours.score - theirs.score for ours, theirs in zip(self.ours, self.peers.get(peer, ()), strict=False)]

    def running_ratios(self) -> list[float]:
        """Of each side's cheapest prompts among those that score as well as the lower of the two last picks."""

        def cheapest(outcome: Outcome, score: float) -> float:
            picks = zip(outcome.curve, outcome.running_costs, strict=True)
            return min(cost for point, cost in picks if point.score >= score - SAME_SCORE)

        pairs = zip(self.ours, self.peers.get("gepa", ()), strict=False)
        return [cheapest(a, min(a.score, b.score)) / cheapest(b, min(a.score, b.score)) for a, b in pairs]


def scores_table(contests: Sequence[Contest], peers: Sequence[str]) -> str:
    def cell(outcomes: Sequence[Outcome]) -> str:
        if not outcomes:
            return ""
        return f"{_mean_score(outcomes):.3f} (${median(outcome.curve[-1].cost for outcome in outcomes):.2f})"

    rows = [
        [
            contest.world.name,
            f"{fmean(outcome.start for outcome in contest.ours):.3f}",
            cell(contest.ours),
            *(cell(contest.peers.get(name, ())) for name in peers),
        ]
        for contest in contests
    ]
    heading = "Mean held-out score in the end, and the median cost of that last pick."
    return _table(heading, ["World", "Start", "mapro", *peers], rows)


def targets_table(contests: Sequence[Contest]) -> str:
    def row(name: str, peer: str, among: Sequence[Contest]) -> list[str]:
        reach = [ratio for contest in among for ratio in contest.ratios(contest.best_peer)]
        leads = [lead for contest in among for lead in contest.leads("one_request")]
        return [
            name,
            peer,
            _median_ratio(reach),
            f"{sum(map(math.isfinite, reach))} of {len(reach)}",
            _median_ratio(r for contest in among for r in contest.ratios(contest.best_peer, MOST_OF_THE_GAIN)),
            f"{100 * fmean(leads):+.1f}" if leads else "",
            _median_ratio(ratio for contest in among for ratio in contest.ratios("one_request")),
            _median_ratio(ratio for contest in among for ratio in contest.running_ratios()),
        ]

    contested = [contest for contest in contests if contest.peers]
    columns = ["World", "Best peer", "Cost to its score", "Reached", f"Cost to {MOST_OF_THE_GAIN:.0%} of its gain"]
    columns += ["Points over the one request", "Cost to its score", "Running cost against gepa"]
    rows = [row(contest.world.name, contest.best_peer, [contest]) for contest in contested]
    heading = "Our cost as a share of the peer's: medians over runs, in which a score never reached counts as infinite."
    return _table(heading, columns, [*rows, row(OVERALL, "", contested)])


def safety_table(contests: Sequence[Contest]) -> str:
    def row(name: str, among: Sequence[Contest]) -> list[str]:
        # In a control world a held-out difference is luck, and every claim of a gain is false.
        real = [outcome for contest in among if not contest.world.control for outcome in contest.ours]
        controls = [outcome for contest in among if contest.world.control for outcome in contest.ours]
        no_gain = [*controls, *(outcome for outcome in real if outcome.score <= outcome.start)]
        return [
            name,
            _count([outcome.score <= outcome.start - REAL_LOSS for outcome in real]),
            _count([outcome.searched.claims_gain for outcome in no_gain]),
            _count([outcome.unchanged for outcome in controls]),
        ]

    rows = [row(contest.world.name, [contest]) for contest in contests if contest.world.control]
    columns = ["World", "Ends 2 points below its start", "Claims a gain where there is none", "Prompts unchanged"]
    return _table("Runs of mapro.", columns, [*rows, row(OVERALL, contests)])


def profile_table(contests: Sequence[Contest]) -> str:
    stages = list(dict.fromkeys(stage for c in contests for outcome in c.ours for stage in outcome.searched.stages))
    rows = []
    for contest in contests:
        spent: dict[str, float] = defaultdict(float)
        for outcome in contest.ours:
            for stage, dollars in outcome.searched.stages.items():
                spent[stage] += dollars
        total, runs = sum(spent.values()), len(contest.ours)
        calls = fmean(outcome.calls for outcome in contest.ours)
        shares = (f"{spent[stage] / total:.0%}" if total else "" for stage in stages)
        rows.append([contest.world.name, f"${total / runs:.2f}", f"{calls:.0f}", *shares])
    return _table("Where the money of mapro goes.", ["World", "A search", "Calls", *stages], rows)


def ablation_table(variants: Mapping[str, Sequence[Contest]]) -> str:
    def cell(contests: Sequence[Contest]) -> str:
        outcomes = [outcome for contest in contests for outcome in contest.ours]
        reach = _median_ratio(r for contest in contests if contest.peers for r in contest.ratios(contest.best_peer))
        return f"{_mean_score(outcomes):.3f} ${fmean(outcome.dollars for outcome in outcomes):.2f} {reach}".strip()

    worlds = [contest.world.name for contest in next(iter(variants.values()))]
    rows = [[name, *(cell([contest]) for contest in contests), cell(contests)] for name, contests in variants.items()]
    heading = "Last score, cost of the search, and cost to reach the best peer's score as a share of its own."
    return _table(heading, ["Options", *worlds, OVERALL], rows)


def _mean_score(outcomes: Sequence[Outcome]) -> float:
    return fmean(outcome.score for outcome in outcomes)


def _median_ratio(ratios: Iterable[float]) -> str:
    if not (found := list(ratios)):
        return ""
    return "not reached" if math.isinf(median(found)) else f"{median(found):.2f}x"


def _count(cases: Sequence[bool]) -> str:
    return f"{sum(cases)} of {len(cases)}" if cases else ""


def _table(heading: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))
    return "\n".join([f"Simulated. {heading}", "", *lines, ""])
