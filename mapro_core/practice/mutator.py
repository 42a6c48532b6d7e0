"""The simulated mutator. Most of its fixes work, some are too vague to change anything, and a few go too far."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from mapro_core.practice.briefing import Briefing, Fields
from mapro_core.practice.script import Habit, stock_edits
from mapro_core.search.prompts.structure import place_for_rule

VAGUE, TOO_BROAD = 0.2, 0.5  # the chances at a first try, for the habits that have such a wording
GOOD_EDITS, HARMFUL_EDITS = 0.7, 0.05  # the shares among small edits; the rest change nothing
NAME_SIDE = 40  # characters on each side of a lesson's name, "case -> action"

_QUOTED = re.compile(r"“([^”]*)”")
_WANTS_BREVITY = re.compile(r"short|brief|long|wordy|concise", re.IGNORECASE)


def mutate(briefing: Briefing) -> Fields:
    """The first fault is the commonest and gets the most care, so that even a run of one round gains."""
    edits = []
    for number in map(int, briefing.each("fault")):
        facts, *rollouts = briefing.lines(f"fault:{number}")
        if habits := _habits_meant(briefing, facts["fault"], rollouts):
            fix = _fix(briefing, habits[0], facts.get("tried", []), may_slip=number > 1)
            if fix:
                fix[0] |= _lesson(briefing, habits[0], fix[0]["text"])
        else:
            fix = _caution(briefing, facts)
        edits += [edit | {"fix": number} for edit in fix]
    return {"edits": edits}


def mutate_small(briefing: Briefing) -> Fields:
    """It sees one failure at most. Without it, it can mend only what the prompt itself gives away."""
    prompt, stock = briefing.prompt, stock_edits()
    facts, *rollouts = briefing.lines("fault:1") or [{"fault": ""}]
    held = briefing.script.parts[briefing.agent].habits_under(prompt)
    evident = [habit for habit in held if habit.caused_by or not habit.rows]
    habits = _habits_meant(briefing, facts["fault"], rollouts) + evident
    good = [_cure(prompt, habit, text) for habit in habits for text in _fresh(briefing, habit.fixes)]
    harmful = [addition(prompt, text) for habit in stock.harmful for text in _fresh(briefing, habit.causes)]
    useless = [addition(prompt, text) for text in _fresh(briefing, stock.useless)]
    shares = (GOOD_EDITS, HARMFUL_EDITS, 1 - GOOD_EDITS - HARMFUL_EDITS)
    edits: list[Fields] = []
    for _ in range(int(briefing.sheet["count"])):
        [kind] = briefing.rng.choices((good, harmful, useless), shares)
        unused = [edit for edit in kind if edit not in edits] or [edit for edit in useless if edit not in edits]
        if unused:
            edits.append(briefing.rng.choice(unused))
    return {"edits": [edit | {"fix": number} for number, edit in enumerate(edits, 1)]}


def recast(briefing: Briefing) -> Fields:
    """The simulated agents follow a rule in any form, so there is never anything to recast."""
    return {"edits": []}


def tidy(briefing: Briefing) -> Fields:
    """Each rule that was added gives way to its shortest wording."""
    added = "\n".join(briefing.lines("added"))
    edits = [
        {"fix": 1, "find": text, "put": "instead", "text": shortest}
        for habit in briefing.script.parts[briefing.agent].habits
        for shortest in _fresh(briefing, habit.fixes[-1:])
        for text in habit.fixes[:-1]
        if text in added
    ]
    return {"edits": edits}


def reword(briefing: Briefing) -> Fields:
    """Swaps words for synonyms, and adds an idle sentence where that gives nothing new."""
    prompt, stock = briefing.prompt, stock_edits()
    variants = [prompt.replace(word, synonym, 1) for word, synonym in stock.synonyms.items() if word in prompt]
    place, before = place_for_rule(prompt)
    padded = [f"{prompt[:place]}{before}{text}{prompt[place:]}" for text in _fresh(briefing, stock.useless)]
    for texts in (variants, padded):
        briefing.rng.shuffle(texts)
    return {"prompts": (variants + padded)[: int(briefing.sheet["count"])]}


def vary(briefing: Briefing) -> Fields:
    return {"instruction": f"Make the prompt more {briefing.rng.choice(('precise', 'direct', 'concrete', 'brief'))}."}


def addition(prompt: str, text: str) -> Fields:
    """The edit that adds a rule at the end of the prompt's list, or of its instructions."""
    place, before = place_for_rule(prompt)
    last_line = prompt[:place].rpartition("\n")[2]
    anchor = last_line if prompt.count(last_line) == 1 else prompt[:place]
    return {"find": anchor, "put": "after", "text": before + text}


def _habits_meant(briefing: Briefing, fault: str, rollouts: Sequence[Fields]) -> list[Habit]:
    """Those that the fault names, or else that its rows show, or else that a person's words come close to."""
    held = [habit for habit in briefing.script.parts[briefing.agent].habits if habit.held_under(briefing.prompt)]
    shown = [briefing.habits_shown(rollout).get(briefing.agent) for rollout in rollouts]
    return (
        [habit for habit in held if habit.blame in fault]
        or [habit for habit in held if habit in shown]
        or [habit for habit in held if habit.is_cured(fault) or habit.cause(fault)]
    )


def _fix(briefing: Briefing, habit: Habit, tried: Sequence[str], may_slip: bool) -> list[Fields]:
    prompt, rng = briefing.prompt, briefing.rng
    lessons = _fresh(briefing, filter(habit.is_cured, (lesson["do"] for lesson in briefing.lines("lessons"))), tried)
    if may_slip and not tried and not lessons:
        roll = rng.random()
        if roll < VAGUE and (vague := _fresh(briefing, habit.vague)):
            return [addition(prompt, rng.choice(vague))]
        if roll > 1 - TOO_BROAD and (broad := _fresh(briefing, habit.too_broad)):
            return [_cure(prompt, habit, rng.choice(broad))]
    full, short = _fresh(briefing, habit.fixes[:-1], tried), _fresh(briefing, habit.fixes[-1:], tried)
    wants_brevity = any(_WANTS_BREVITY.search(veto["reason"]) for veto in briefing.lines("vetoed"))
    wordings = short if wants_brevity and short else lessons or full or short
    return [_cure(prompt, habit, rng.choice(wordings)), *_other_end(briefing, habit)] if wordings else []


def _lesson(briefing: Briefing, habit: Habit, text: str) -> Fields:
    """The lesson that it was shown and repeats, or a name that all of the habit's cures share."""
    for lesson in briefing.lines("lessons"):
        if lesson["do"] in text:
            return {"lesson": lesson["name"]}
    meant = next((wording for wording in (*habit.vague, *habit.too_broad) if wording in text), habit.fixes[-1])
    case, action = (textwrap.shorten(side, NAME_SIDE, placeholder="") for side in (habit.blame, meant))
    return {"lesson": f"{case} -> {action}", "general": not habit.rows}


def _other_end(briefing: Briefing, habit: Habit) -> list[Fields]:
    """A new mark in a hand-off must be explained to the agent that reads it."""
    prompts = briefing.each("prompt")
    return [
        addition(prompts[reader], briefing.rng.choice(habit_of_reader.fixes)) | {"agent": reader}
        for reader in briefing.script.readers(briefing.agent)
        if habit.mark and reader in prompts
        for habit_of_reader in briefing.script.parts[reader].habits_under(prompts[reader], habit.mark.yes)
        if habit_of_reader.hears
    ]


def _caution(briefing: Briefing, facts: Fields) -> list[Fields]:
    """For a fault that the script does not know, such as one that a person stated."""
    texts = _fresh(briefing, [f"Take care over this: {facts['fault']}"], facts.get("tried", []))
    return [addition(briefing.prompt, text) for text in texts]


def _cure(prompt: str, habit: Habit, text: str) -> Fields:
    """Replace the sentence that causes the habit, or add the rule if none does."""
    cause = habit.cause(prompt)
    return {"find": cause, "put": "instead", "text": text} if cause else addition(prompt, text)


def _fresh(briefing: Briefing, wordings: Iterable[str], tried: Sequence[str] = ()) -> list[str]:
    """Those not in the prompt, and not tried, vetoed, warned against or just refused."""
    changes = [*tried, *(veto["change"] for veto in briefing.lines("vetoed"))]
    quotes = [quote for change in changes for quote in _QUOTED.findall(change)]
    used = "\n".join([briefing.prompt, briefing.refused, *briefing.lines("avoid"), *quotes])
    return [text for text in wordings if text not in used and not any(_is_most_of(quote, text) for quote in quotes)]


def _is_most_of(quote: str, text: str) -> bool:
    """The quote of a replacement leaves out the words at either end that stayed."""
    return quote in text and len(quote) > len(text) / 2
