import re
from html import unescape

from mapro_core.figures.review.standings import Standings
from mapro_core.figures.review.whole_prompt import prompt_blocks
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.steps import Mutated
from tests.figures.rounds import ADOPTING, ASKING, BRIEF, PROPOSING, READS, SENDS, after, mutation, steered


def lines(steps, steering, agent="a"):
    """Each stretch of the prompt, and the words in its margin."""
    blocks = [html for _, html in prompt_blocks(Standings(after(steps), steering), agent)][1:]
    parts = (re.sub("<sup>.*?</sup>", "", html).split("<aside>") for html in blocks)
    return [tuple(unescape(re.sub("<[^>]*>", "", part)).strip() for part in both) for both in parts]


def test_each_changed_line_has_its_fault_its_evidence_and_who_accepted_it():
    steps = [*ADOPTING, Mutated(round=2, accepted=(SENDS, READS))]
    shown = lines(steps, steered(Decision("accept", BRIEF)))
    assert [text for text, _ in shown] == ["Read.", "Be brief.", "Write.", "End with a verdict."]
    assert shown[0][1] == shown[2][1] == ""
    assert all(words in shown[1][1] for words in ("Fault 1 It rambles.", "fixes 1 of 1", "accepted by you"))
    assert all(words in shown[3][1] for words in ("Fault 2 It hedges.", "fixes 2 of 2", "accepted with no review"))


def test_what_waits_is_shown_in_place_and_what_is_vetoed_is_not():
    assert "not yet accepted" in dict(lines(ASKING, steered()))["Be brief."]
    assert "Be brief." not in dict(lines(ASKING, steered(Decision("veto", BRIEF))))


def test_a_line_that_was_deleted_stays_in_view():
    cutting = Mutated(round=1, candidates=(mutation(2, "a", "Write.", fault=0),))
    history = after([*PROPOSING[:3], cutting])
    history.incumbent = (2, 1)
    _, (_, first), *_ = prompt_blocks(Standings(history, steered()), "a")
    assert re.search("<del[^>]*>Read.</del>", first) and "It rambles." in first
