"""What stands around the Review page's list: the bar with its main action, and the forms for what a person knows."""

from collections.abc import Mapping, Sequence
from html import escape

from mapro_core.figures.blocks import Block, Form, button, footer, form, reason_field, text_area
from mapro_core.figures.costs import priced
from mapro_core.figures.review.standings import Standings
from mapro_core.models.cost import Cost
from mapro_core.pipeline.graph import Pipeline
from mapro_core.wording import counted

VIEWS = ("faults", "prompts", "doubts")


def bar(
    standings: Standings, *, on_show: Sequence[int], working: bool, last_act: str, notice: str, view: str, doubts: int
) -> Block:
    """Decisions on many cards cover only the waiting ones `on_show`, so that nothing is accepted unseen."""
    buttons, forms = [], []
    if on_show:
        buttons.append(button(f"Accept all {len(on_show)}", "accept-all", *on_show, style="primary"))
        reason = reason_field("The mutator is told.")
        forms.append(form(f"Veto all {len(on_show)}", *on_show, field=reason, acts={"veto-all": "Veto them"}))
    elif standings.waiting:
        buttons.append(button("Show what waits", "view", 0, style="primary"))
    elif standings.history.finished:
        buttons.append(button("See the results", "results", style="primary"))
    elif not working:
        buttons.append(button("Run to next review", "go-on", style="primary"))
    undo = button("Undo last", "undo", hint=f"Undo {last_act}") if last_act else "<button disabled>Undo last</button>"
    forms.append(Form(f"{undo}<b>{_standing(standings, working)}</b>", ""))  # These stand after "Veto all".
    titles = ("Faults", "Whole prompts", f"Doubtful answers ({doubts})")
    views = "".join(
        button(title, "view", place, style="current" if VIEWS[place] == view else "")
        for place, title in enumerate(titles)
    )
    status = f'<p role="status">{escape(notice)}</p>' if notice else ""
    return "bar", f'<nav class="bar" tabindex="-1">{footer(buttons, forms, views)}{status}</nav>'


def statement_forms(pipeline: Pipeline, agents: Sequence[str], prices: Mapping[str, Cost]) -> Block:
    """`prices` are those of trying a "fault" and a "rule". The agent is sent as its place among the names."""
    options = "".join(f'<option value="{pipeline.names.index(name)}">{escape(name)}</option>' for name in agents)
    choice = f'<select aria-label="Agent">{options}</select>'
    fault = form(
        "State a fault",
        field=choice + text_area("What does it do wrong?", example="What does it do wrong?"),
        acts={
            "try-fault": f"Try a fix now: {priced(prices['fault'], 'up to')}",
            "state-fault": "Leave it for the next round",
        },
        hint="The mutator writes a fix for it.",
    )
    rule = form(
        "Add a rule",
        field=choice + text_area("The rule", example="The rule, as the prompt should say it"),
        acts={
            "try-rule": f"Try it now: {priced(prices['rule'], 'up to')}",
            "state-rule": "Leave it for the next round",
        },
        hint="It goes into the prompt word for word, if it works.",
    )
    return "stating", f'<section tabindex="-1"><h3>Say what you know</h3>{footer([], [fault, rule])}</section>'


def _standing(standings: Standings, working: bool) -> str:
    if working:
        return "The run is working…"
    if standings.waiting:
        return f"{counted(len(standings.waiting), 'mutation')} to decide"
    return "The run has finished" if standings.history.finished else "Nothing to decide"
