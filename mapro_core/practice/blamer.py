"""The simulated blamer. It knows a habit by the reply that shows it, and may overlook one that shows only once."""

from mapro_core.practice.briefing import Briefing, Fields
from mapro_core.practice.script import Habit

OVERLOOKED = 0.5  # the chance that one row is not enough to show a rule, beside faults that have more


def blame(briefing: Briefing) -> Fields:
    parts, failed = briefing.script.parts, briefing.lines("failed")
    locked = briefing.sheet.get("locked", "").split(", ")
    groups: dict[tuple[str, Habit], list[int]] = {}
    for rollout in failed:
        for agent, habit in briefing.habits_shown(rollout).items():
            if agent not in locked:
                groups.setdefault((agent, habit), []).append(rollout["row"])
    faults = []
    some_repeat = any(len(rows) > 1 for rows in groups.values())
    for (agent, habit), rows in groups.items():
        is_overlooked = some_repeat and len(rows) == 1 and briefing.rng.random() < OVERLOOKED
        if not is_overlooked:
            faults.append(_fault(briefing, agent, habit, rows))
    doubtful = [
        rollout["row"]
        for rollout in failed
        if any(parts[agent].slipped_in(reply) for agent, reply, *_ in rollout["replies"])
    ]
    return {"faults": faults, "doubtful": doubtful}


def complain(briefing: Briefing) -> Fields:
    """A sender that only passed on another's mistake is not at fault."""
    senders, shown = briefing.lines("senders"), briefing.habits_shown(briefing.lines("failed")[0])
    return {"complaints": [{"agent": name, "complaint": shown[name].blame} for name in senders if name in shown]}


def _fault(briefing: Briefing, agent: str, habit: Habit, rows: list[int]) -> Fields:
    """Rows that were not run can be added only where their words give the kind away."""
    unrun = briefing.lines("not_run") if habit.rows else []
    part = briefing.script.parts[agent]
    alike = [number for number, text, right in unrun if habit.covers(text, part.answer_for(right.strip().lower()))]
    earlier = (f["number"] for f in briefing.lines("open_faults") if (f["agent"], f["fault"]) == (agent, habit.blame))
    return {
        "fault": habit.blame,
        "rows": rows + alike,
        "agent": agent,
        "misleads": next(iter(briefing.script.readers(agent)), ""),
        "continues": next(earlier, 0),
    }
