from collections import Counter

import pytest

from mapro_core.pipeline.tools import with_tool_nodes
from mapro_core.practice.known_rows import label_of, text_of
from mapro_core.practice.script import SAMPLES, scripts, stock_edits
from mapro_core.runs.samples import sample, samples
from tests.practice.played import Played

each_script = pytest.mark.parametrize("script", scripts(), ids=SAMPLES)


def habits_of(script):
    prompts = with_tool_nodes(sample(script.sample).source.pipeline).prompts
    return [(name, part, habit, prompts[name]) for name, part in script.parts.items() for habit in part.habits]


def mended(prompt, habit, text):
    cause = habit.cause(prompt)
    return prompt.replace(cause, text) if cause else f"{prompt}\n{text}"


def all_mended(script):
    prompts = dict(with_tool_nodes(sample(script.sample).source.pipeline).prompts)
    for name, _, habit, _ in habits_of(script):
        if habit.held_under(prompts[name]):
            prompts[name] = mended(prompts[name], habit, habit.fixes[0])
    return prompts


def test_the_practice_samples_are_the_scripted_ones_and_have_a_goal_and_distinct_balanced_rows():
    assert {found.name for found in samples() if found.practice} == set(SAMPLES)
    for found in map(sample, SAMPLES):
        assert found.source.pipeline.goal
        assert len({row.id for row in found.rows}) == 120
        assert len(set(Counter(row.target for row in found.rows).values())) == 1


@each_script
def test_each_fix_cures_its_own_habit_and_no_other(script):
    wrong = []
    for _, part, habit, start in habits_of(script):
        held = {other for other in part.habits if other.held_under(start)}
        for text in habit.fixes if habit in held else ():
            if {other for other in part.habits if other.held_under(mended(start, habit, text))} != held - {habit}:
                wrong.append(text)
        assert min(habit.fixes, key=len) == habit.fixes[-1]
    assert wrong == []


@each_script
def test_vague_and_idle_sentences_and_synonyms_change_nothing(script):
    stock = stock_edits()
    for _, part, habit, start in habits_of(script):
        others = [f"{start}\n{text}" for text in (*habit.vague, *stock.useless)]
        others += [start.replace(word, synonym) for word, synonym in stock.synonyms.items()]
        assert [text for text in others if habit.held_under(text) != habit.held_under(start)] == []
        assert part.habit_in(habit.says) == habit
        assert not any(other.wrong_in(part.says) for other in script.parts.values())


@each_script
def test_a_fix_that_is_too_broad_breaks_passing_rows_and_can_be_narrowed(script):
    played = Played(script.sample)
    before = played.passing()
    broad = [(name, part, habit, start, t) for name, part, habit, start in habits_of(script) for t in habit.too_broad]
    assert broad
    for name, part, habit, start, text in broad:
        prompt = mended(start, habit, text)
        after = played.passing({name: prompt})
        assert after - before and before - after, text
        (acquired,) = set(part.habits_under(prompt)) - set(part.habits_under(start))
        for narrow in acquired.fixes:
            assert set(part.habits_under(mended(prompt, acquired, narrow))) == set(part.habits_under(start)) - {habit}


@each_script
def test_every_hidden_rule_has_rows_and_only_the_hard_rows_resist_every_fix(script):
    played = Played(script.sample)
    for _, part, habit, _ in habits_of(script):
        assert sum(habit.covers(text_of(row), part.answer_for(label_of(row))) for row in played.rows) >= 3, habit.blame
    assert 0.25 < played.score() < 0.5
    assert len(played.passing(all_mended(script))) == len(played.rows) - 3


@pytest.mark.parametrize(
    ("name", "agent", "rule"),
    [
        ("review-verdict", "reader", "Don't be fooled by irony."),
        ("review-verdict", "reader", "Tell me how the writer felt about it."),
        ("review-verdict", "critic", "With pros and cons, the final sentence matters most."),
        ("review-verdict", "labeller", "Output only the label."),
        ("ticket-routing", "router", "If they can't log in, it's account."),
        ("ticket-routing", "router", "Refunds -> billing, not shipping"),
        ("ticket-routing", "router", "Subscription changes are for Billing."),
        ("ticket-routing", "intake", "Also write down what happened."),
        ("scam-screening", "verdict", "Suspicious URLs mean scam."),
        ("scam-screening", "pressure", "Watch out for prizes."),
    ],
)
def test_a_rule_in_a_persons_own_words_works(name, agent, rule):
    played = Played(name)
    assert played.passing(played.adding(**{agent: rule})) > played.passing()


@pytest.mark.parametrize("rule", ["Send refunds to shipping, not billing.", "Mind refunds.", "Do not be creative."])
def test_a_rule_that_is_wrong_unfinished_or_negated_changes_nothing(rule):
    played = Played("ticket-routing")
    assert played.passing(played.adding(router=rule)) == played.passing()


def test_a_harmful_sentence_lowers_the_score():
    played = Played("review-verdict")
    assert played.passing(played.adding(critic="Be imaginative.")) < played.passing()


def test_the_flag_helps_only_when_both_ends_of_the_hand_off_know_it():
    played = Played("scam-screening")
    sender = played.adding(demands="Start with FLAG: yes if it wants a password, else FLAG: no.")
    receiver = played.adding(verdict="FLAG: yes means scam.")
    assert played.score(sender) < played.score() == played.score(receiver) < played.score(sender | receiver)
