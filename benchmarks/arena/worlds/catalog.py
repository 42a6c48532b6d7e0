"""The worlds. `mapro` has its default caps, but for more calls with more agents and more dollars for long texts."""

from benchmarks.arena.worlds.routed import RoutedWorld
from benchmarks.arena.worlds.tickets import DISPATCHER, FLAG_DESKS, TEAM_DESKS
from benchmarks.arena.worlds.world import ROUTER, Seat, World

_READER = Seat("reader", ("input",))
_TWO = (_READER, Seat(ROUTER, ("input", "reader")))
_FOUR = (
    Seat("reader", ("input",), leaves_out="gold plan"),
    Seat("summariser", ("reader",), leaves_out="trip abroad"),
    Seat("editor", ("summariser",), leaves_out="lawyer"),
    Seat(ROUTER, ("editor",)),
)
_EIGHT = (
    Seat("reader", ("input",), leaves_out="gold plan"),
    Seat("historian", ("reader",)),
    Seat("auditor", ("reader",)),
    Seat("summariser", ("historian", "auditor")),
    Seat("checker", ("summariser",), leaves_out="lawyer"),
    Seat("editor", ("checker",)),
    Seat("dispatcher", ("editor",)),
    Seat(ROUTER, ("dispatcher",)),
)
_TEAMS = tuple(Seat(team, ("input", DISPATCHER)) for team in TEAM_DESKS)

WORLDS = {
    world.name: world
    for world in (
        World("long_tail", _TWO),
        World("upstream", _FOUR, hidden_every=6, flagged=0.36, stated_flags=("gold plan", "trip abroad"), calls=4000),
        World("handoff", (_READER, Seat(ROUTER, ("reader",))), hidden_every=6, format_matters=True),
        World("wrong_labels", _TWO, wrong_labels=0.1),
        World("varying", _TWO, churn=0.12, replies_vary=True),
        World("long_prompts", _TWO, handbook_words=930, reply_words=150, dollars=15, peer_dollars=40),
        World(
            "eight_agents",
            _EIGHT,
            hidden_every=3,
            flagged=0.24,
            stated_flags=tuple(FLAG_DESKS),
            calls=8000,
            peer_dollars=25,
        ),
        RoutedWorld("routed", (Seat(DISPATCHER, ("input",)), *_TEAMS), calls=3000),
        World("steady", _TWO, control="steady"),
        World("coin", _TWO, control="coin", replies_vary=True),
        World("skewed", _TWO, control="skewed"),
    )
}
