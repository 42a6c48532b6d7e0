"""How often `mapro check` errs, by simulation of its own rule with no model: python -m benchmarks.check"""

import argparse
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from mapro_core.runs.comparing.losses import Scores, decide, measure

ROWS = 100
LOSS = 0.15
MARGIN = 0.1

# Each gives the chance that a row passes. The two sides' replies are always drawn independently.
WORLDS: dict[str, Callable[[random.Random], float]] = {
    "no noise, 80% right": lambda draw: float(draw.random() < 0.8),
    "a third of the rows are a coin toss": lambda draw: draw.choice([1.0, 1.0, 0.5]),
    "every row passes 80% of the time": lambda _: 0.8,
    "every row passes 57.5% of the time": lambda _: 0.575,  # Before and after straddle 50%, the most noise there is.
}


@dataclass
class Simulation:
    """One check. `chances` are those that each row passes, before and after."""

    chances: list[tuple[float, float]]
    draw: random.Random
    scores: dict[int, dict[int, tuple[float, float]]] = field(default_factory=dict)

    def play(self, rows: Sequence[int], repeat: int) -> list[Scores]:
        for row in rows:
            before, after = (float(self.draw.random() < chance) for chance in self.chances[row])
            self.scores.setdefault(row, {}).setdefault(repeat, (before, after))
        return [self.scores[row][repeat] for row in rows]

    def passes(self, repeats: int | None, margin: float | None) -> bool:
        measure(self.play, range(len(self.chances)), repeats, margin)
        means = [(fmean(b for b, _ in row.values()), fmean(a for _, a in row.values())) for row in self.scores.values()]
        finding = decide(means, margin)
        return finding is not None and finding.outcome == "passed"


def rates(
    world: str, loss: float, checks: int, repeats: int | None = None, margin: float | None = None
) -> tuple[float, float]:
    """The share of checks that fail, and the mean passes over the rows. The loss breaks some rows wholly."""
    draw = random.Random(f"{world} {loss}")
    chance_of = WORLDS[world]
    broken_share = loss / fmean(chance_of(draw) for _ in range(20_000))
    failed, repeats_made = 0, 0.0
    for _ in range(checks):
        before = [chance_of(draw) for _ in range(ROWS)]
        if "every row" in world:  # Here the loss is spread over all rows, which is harder to see.
            chances = [(chance, chance - loss) for chance in before]
        else:
            chances = [(chance, 0.0 if draw.random() < broken_share else chance) for chance in before]
        simulation = Simulation(chances, draw)
        if not simulation.passes(repeats, margin):
            failed += 1
        repeats_made += sum(map(len, simulation.scores.values())) / ROWS
    return failed / checks, repeats_made / checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=2000)
    checks = parser.parse_args().checks
    print(f"Simulated: {checks:,} checks of {ROWS} rows for each figure.\n")
    print(
        "| Replies | Equal prompts fail | A loss of 15 points fails | The same with `--repeats 1` | "
        f"Passes made, on equal prompts | With `--margin {MARGIN}`: a loss that large passes | Equal prompts pass |"
    )
    print("|---|---|---|---|---|---|---|")
    for world in WORLDS:
        false_alarms, passes = rates(world, 0.0, checks)
        caught, _ = rates(world, LOSS, checks)
        caught_at_once, _ = rates(world, LOSS, checks, repeats=1)
        slipped, cleared = (1 - rates(world, loss, checks, margin=MARGIN)[0] for loss in (MARGIN, 0.0))
        print(
            f"| {world} | {false_alarms:.1%} | {caught:.1%} | {caught_at_once:.1%} | {passes:.1f} | "
            f"{slipped:.1%} | {cleared:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
