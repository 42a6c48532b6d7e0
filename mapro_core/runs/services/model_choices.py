"""Check a run's choice of models and its margin, before anything is spent."""

from itertools import takewhile

from mapro_core.errors import InputError
from mapro_core.models.roster import Roster
from mapro_core.runs.setup import Setup
from mapro_core.search.spending import Budget
from mapro_core.search.statistics import paired_interval, rows_for_margin
from mapro_core.search.task import MOST_TEST_ROWS

MOST_CHOICES = 4  # Each is tried on every agent, and multiplies its pool.


def check_choices(setup: Setup, roster: Roster, reaches_the_agents: bool) -> None:
    """`reaches_the_agents` is false for a function of the user's that calls models by itself."""
    choices, margin = setup.models.choices, setup.options.margin
    if not choices:
        if margin is not None:
            raise InputError("A margin needs a cheaper model to move to. Name one with --try-model SPEC.")
        return
    if len(choices) > MOST_CHOICES:
        raise InputError(f"There are {len(choices)} models to try, and the most is {MOST_CHOICES}. Leave some out.")
    if len({model.spec for model in choices}) < len(choices):
        raise InputError("Two of the models to try have the same name, so they cannot be told apart. Leave one out.")
    if not setup.moves:
        raise InputError(f"Every agent already runs on {choices[0].spec}. Name another model to try.")
    if setup.options.method != "mapro":
        raise InputError(f"The method {setup.options.method} cannot choose among models. Use the method mapro.")
    if not reaches_the_agents:
        raise InputError(
            "Your function calls its models by itself, so no agent can be moved to another. "
            "Have it take the client as its third argument, and make its calls through that."
        )
    todays = {setup.models.playing("agent", agent).spec: roster.playing("agent", agent) for agent in setup.moves}
    for spec, provider in {**todays, **roster.choices}.items():
        price = roster.price(provider)
        if price is None or price.input == price.output == 0:
            raise InputError(
                f"To compare costs, {spec} needs a price above 0, in dollars per million input and output tokens "
                f"(--price {spec}=3,15). For a local model, use its size in billions of parameters for both."
            )


def margin_expectation(rows: int, margin: float) -> str:
    """What the test could show, to be said before anything is spent."""

    def is_ruled_out(broken: int) -> bool:
        low, _ = paired_interval([1.0] * rows, [0.0] * broken + [1.0] * (rows - broken))
        return low > -margin

    most = max(takewhile(is_ruled_out, range(1, rows + 1)), default=0)
    proviso = f"if the rows broken outnumber those fixed by about {most} or fewer" if most else "only if no row is lost"
    return f"{rows} test rows can rule out a loss of {100 * margin:g} points {proviso}."


def check_test_rows(margin: float | None, budget: Budget, share: float) -> None:
    """Refuse a margin that the test could not rule out even if no row changed. The budget is this share of the caps."""
    if margin is None:
        return
    needed, there = rows_for_margin(margin), len(budget.task.test_rows)
    loss = f"Ruling out a loss of {100 * margin:g} points takes at least {needed:,} test rows, even if no row changes"
    if needed > MOST_TEST_ROWS:
        raise InputError(
            f"{loss}, and a run tests at most {MOST_TEST_ROWS}. Give a margin of 0.02 or more, "
            "and then put the result to `mapro check` with the smaller one."
        )
    if needed > there:
        points = next((n for n in range(2, 50) if rows_for_margin(n / 100) <= there), None)
        wider = f", or a margin of {points / 100:g} ({points} points)" if points else ""
        raise InputError(f"{loss}, and there are {there}. Give more rows or a larger share for the test{wider}.")
    if remedy := budget.lacks_for_test(needed, share):
        raise InputError(f"{loss}, and {remedy}")
