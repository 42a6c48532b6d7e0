"""Each metric scores the answer that a reply commits to. The replies here are model-written."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.answers import misread
from mapro_core.data.rows import make_row
from mapro_core.execution.breakdown import Confusion, Part, breakdown
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.metrics.equivalence import Equivalence
from mapro_core.execution.rollout import Rollout, Turn
from mapro_core.execution.scoring import scored, unscored
from mapro_core.execution.setbacks import setbacks
from mapro_core.models.calls import UnansweredError

MOODS = ["positive", "negative", "neutral"]
DESKS = ["account", "billing", "other"]
LETTERS = list("ABCD")


def verdict(metric, output, target, others=(), task="task", decimal_comma=False):
    rows = [make_row({"text": task}, each, decimal_comma=decimal_comma) for each in (target, *others)]
    return make_metric(metric, rows)(rows[0], output)


@pytest.mark.parametrize(
    ("output", "labels", "read"),
    [
        ("Not positive", MOODS, ""),
        ("I don't think that it is positive.", MOODS, ""),
        ("It is neither positive nor negative, just neutral.", MOODS, "neutral"),
        ("There is no doubt it is positive.", MOODS, "positive"),
        ("It could be positive or negative.", MOODS, "positive | negative"),
        ("positive\nnegative", MOODS, "positive | negative"),
        ("It starts out negative, but overall it is positive.", MOODS, "positive"),
        ("It seems positive at first.\n\n### Final Answer\nNegative", MOODS, "negative"),
        ("It sounds positive. Final answer: mixed", MOODS, ""),
        ("Negative is wrong here: <answer>neutral</answer>", MOODS, "neutral"),
        ('{"reason": "It is not negative, or neutral.", "sentiment": "positive"}', MOODS, "positive"),
        ('Sure:\n```json\n{"label": "negative", "runner_up": "neutral"}\n```', MOODS, "negative"),
        ("The tone is **negative**, though the ending is positive.", MOODS, "negative"),
        ("<think>It is positive", MOODS, ""),
        ("Desk: billing\nWhy: the account is overcharged.", DESKS, "billing"),
        ("Sorry to hear about your account.", DESKS, ""),
        ("This is a billing question, unlike the other one.", DESKS, "billing"),
        ("C) Vitamin D", LETTERS, "C"),
        ("A whale is one, so option A fits.", LETTERS, "A"),
        ("A good question.", LETTERS, ""),
        ("A. Oak\nB. Ash", LETTERS, "A | B"),
        ("A. Oak\n\nB. Ash", LETTERS, "A | B"),
        ("B. Ash\n\nThe oak (A) keeps its leaves longer.", LETTERS, "B"),
        ("It is negative at first, and positive later.", MOODS, "negative | positive"),
        ("It is positive or negative depending on taste.", MOODS, "positive | negative"),
        ("Yes or no depending on the lease.", ["yes", "no"], "yes | no"),
        ("The comments reflect a highly positive reception.", MOODS, "positive"),
        ("<=50K", ["<=50K", ">50K"], "<=50K"),
        ("The income is > 50K.", ["<=50K", ">50K"], ">50K"),
        ("I give it a B-.", ["B", "B-", "B+"], "B-"),
        ("$$", ["$", "$$", "$$$"], "$$"),
        ("This is not **positive**.", MOODS, ""),
        ("Negative. The review is not **positive** at all.", MOODS, "negative"),
        ("The correct option is B.\n\n**A** is wrong because oaks are trees.", LETTERS, "B"),
        ("The correct answer is B. A common wrong answer is C.", LETTERS, "B"),
        ("Answer:\nA\nB\nC\nD", LETTERS, "A | B | C | D"),
        ("**Spam:** false", ["spam", "ham"], ""),
        ("Is it spam? No.", ["spam", "not spam"], "not spam"),
        ("There are no signs of spam.", ["spam", "ham"], ""),
        ("Far from positive.", MOODS, ""),
        ("No es muy positivo", ["positivo", "negativo"], ""),
        ("Answer: positive (or negative)", MOODS, "positive | negative"),
        ("Positive, although it could be negative too.", MOODS, "positive | negative"),
        ("Send the review and I will tell you if it is positive.", MOODS, ""),
        ("**Negative**\n\nOverall, the complaints outweigh the positive.", MOODS, "negative"),
        ("<analysis>It seems positive at first.</analysis>\n<label>negative</label>", MOODS, "negative"),
        ("Positive.\n\nWait, actually it is negative.", MOODS, "negative"),
        ("No. The correct answer is Paris.", ["yes", "no"], "no"),
        ('{"sentiment": "negative", "category": "food", "summary": "positive start"}', MOODS, "negative"),
        ("Sure.\n<think>The answer is negative.</think>\npositive", MOODS, "positive"),
        ("The answer is B or C.", LETTERS, "B | C"),
        ("There is no telling.", ["yes", "no"], ""),
        ("No, there is no such rule.", ["yes", "no"], "no"),
        ("I rate it 2/5.", list("12345"), "2"),
        ("Das ist nicht positiv, sondern negativ.", ["positiv", "negativ"], "negativ"),
        ("这不是正面的。", ["正面", "负面"], ""),
        ("부정이 아니라 긍정입니다.", ["긍정", "부정"], "긍정"),
        ("Отзыв не плохой.", ["плохой", "хороший"], ""),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_label_that_a_reply_commits_to_is_read_and_only_it_passes(output, labels, read):
    for label in labels:
        found = verdict("label", output, label, labels)
        assert (found.answer, found.score) == (read, label == read)


@pytest.mark.parametrize(
    ("output", "read"),
    [
        ("Final answer: 60 pages in 4 days", "60"),
        ("So he reads 60 pages in 4 days.", "60"),
        ("60 pages. He reads 15 a day, and so 30 in two.", "60"),
        ("The answer is 15 * 4 = 60, not 45.", "60"),
        ("He reads 60.\n\nReason: 2 days make 30.", "60"),
        ("1. Take 15.\n2. Times 4 gives 60.", "60"),
        ('{"steps": [15, 30], "answer": 60}', "60"),
        ("The answer is 60 or 75.", "60, 75"),
        (r"\boxed{60} and \boxed{75}", "60, 75"),
        ("It is not 60.", ""),
        ("More than 42", ""),
        ("x ≠ 42", ""),
        ("Answer: 3, 6 or 5", "3, 6, 5"),
        ("12 (or 16)", "12, 16"),
        ("40-42", "40, 42"),
        ("42\n\nConfidence: 95%", "42"),
        ("The population was 5,000 in 2020.", "5000"),
        ("She earns $18 from selling 9 eggs.", "18"),
        ("Cost of pens: $12\nAdding the tax gives a total of $17.", "17"),
        ("First, 12 apples. Then she buys more and ends with 17.", "17"),
        ("The total is **$17**, of which 2 is tax.", "17"),
        ("12 mol H₂O", "12"),
        (r"\boxed{\sqrt{2}}", "1.414213562"),
        (r"\boxed{2\pi}", "6.283185307"),
        ("1 / 2", "0.5"),
        ("2 Millionen", "2000000"),
        ("$5M", "5000000"),
        ("5m", "5"),
        ("结果是-7。", "-7"),
        ("It is negative 7.", "-7"),
        ("٤٢", "42"),
        ("2.5 billion", "2500000000"),
        ("3万", "30000"),
        ("6 \u00d7 10⁻³ kg", "0.006"),
        (r"$1.2 \times 10^{3}$", "1200"),
        ("1.234,5 €", "1234.5"),
        ("0,375", "0.375"),
        ("₹1,00,000", "100000"),
        ("12 000 people", "12000"),
        ("1½ cups", "1.5"),
        ("27 cm³", "27"),
        (r"9.8 m s^{-2}", "9.8"),
    ],
)
def test_the_number_that_a_reply_commits_to_is_read(output, read):
    assert verdict("number", output, "1", task="He reads 15 pages a day. How many in 4 days?").answer == read


@pytest.mark.parametrize(
    ("metric", "output", "target", "score"),
    [
        ("number", "375", "0,375", 0),
        ("number", "0.375", "0,375", 1),
        ("number", "25%", "0.25", 1),
        ("number", "25", "25%", 1),
        ("exact", "「京都」", "京都", 1),
        ("exact", "`Oslo`", "oslo", 1),
        ("exact", "The answer is Oslo, because it is the capital.", "Oslo", 1),
        ("exact", "Answer: St. Louis", "St. Louis", 1),
        ("exact", "It is not **Oslo**.", "Oslo", 0),
        ("exact", "Answer: Oslo or Bergen", "Oslo", 0),
        ("exact", '{"answer": "Oslo"}', "Oslo", 1),
        ("exact", "-5", "5", 0),
        ("exact", "**Oslo** or Bergen", "Oslo", 0),
        ("exact", "Answer: Oslo, but maybe Bergen", "Oslo", 0),
        ("set", "- red: yes\n- blue: no", ["red"], 1),
        ("set", "- red\n\nNot applicable:\n- blue", ["red"], 1),
        ("set", "Answer: red\nblue", ["red", "blue"], 1),
        ("set", '{"tags": ["red", "blue"], "count": 2}', ["blue", "red"], 1),
        ("set", "The tags are red and blue.", ["blue", "red"], 1),
        ("set", "- **red** \u2013 warm\n- **blue** \u2013 cold", ["blue", "red"], 1),
        ("json", '{"Items": [{"n": "5", "why": 1}, {"n": 6}]}', {"items": [{"n": 6}, {"n": 5}]}, 1),
        ("exact", '{"ok": [1]}', {"ok": [True]}, 0),
        ("exact", 'Here it is: {"n": 2.0}', {"n": 2}, 1),
        ("f1", "It took a while to find.\nAnswer: Marie Curie", "Marie Curie", 1),
        ("f1", "Sales **rose** in May and fell in June", "Sales rose in May and fell in June", 1),
        ("f1", "well known", "well-known", 1),
        ("f1", "-5", "5", 0),
        ("f1", "34", "3/4", 0),
        ("f1", "दिन", "दान", 0),
        ("set", "urgent, Billing", ["billing", "urgent"], 1),
        ("set", '["b", "a"]', "a; b", 1),
        ("set", "Tags:\n- b\n- a (as asked)", '["a", "b"]', 1),
        ("set", "The tags are: b, black and white, and a.", ["a", "b", "black and white"], 1),
        ("set", '{"tags": ["a", "c"]}', ["a", "b"], 0.5),
        ("set", "a, b, c, d", ["a"], 0.4),
        ("set", "None", [], 1),
        ("set", "", ["a"], 0),
        ("json", '{"date": null, "total": "20"}', {"date": None, "total": 20}, 1),
        ("json", '{"total": 20}', {"date": None, "total": 20}, 0.5),
        ("json", '{"a": {"b": true, "c": "X"}, "why": 1}', '{"a": {"b": 1, "c": "x"}}', 0.5),
        ("json", '{"tags": ["b", "a"], "id": "7"}', {"tags": ["a", "b"], "id": "007"}, 0.5),
        ("json", '{"a": [{"n": 1, "m": 2}, {"n": 1}]}', {"a": [{"n": 1}, {"n": 1, "m": 2}]}, 1),
        ("json", '{"a": ["x", "x", "y"]}', {"a": ["x", "y", "y"]}, 0),
        ("json", "Drafts: " + '{"a": 0} ' * 30 + 'and at last {"a": 1}', {"a": 1}, 1),
        ("json", "No idea", {"date": None}, 0),
        ("[{metric: exact, field: date}]", '{"date": null}', {"date": None}, 1),
        ("[{metric: number, field: date}]", '{"date": 3}', {"date": None}, 0),
        ("[{metric: exact, field: date}]", "{}", {"date": None}, 0),
        ("[{metric: set, field: tags}]", '{"tags": ["b", "a"]}', {"tags": ["a", "b"]}, 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_form_does_not_matter_and_meaning_does(metric, output, target, score):
    assert verdict(metric, output, target).score == score


def test_a_number_before_one_endless_word_is_read():
    """Trying every split of the word into a unit of two would take many minutes."""
    assert verdict("number", "12 " + "a" * 200_000 + " b c", "12").score == 1


def test_a_file_with_decimal_commas_settles_what_three_digits_after_one_mean():
    scores = [verdict("number", output, "1,125", decimal_comma=True).score for output in ("1,125", "1.125", "1125")]
    assert scores == [1, 1, 0]


def test_math_reads_marks_signs_and_several_roots():
    metric = Equivalence()
    cases = [
        ("So it is **41**.", "41", 1),
        ("That simplifies to 3√5.", r"\sqrt{45}", 1),
        ("That simplifies to 3√5.", "3", 0),
        ("The area is 4π.", "4", 0),
        ("The answer is not 5", "5", 0),
        ("Answer: 5 million", "5000000", 1),
        ("The area is 4π square units.", r"4\pi", 1),
        ("Its derivative is 6x.", "6", 0),
        ("Its derivative is 6x.", "6x", 1),
        ("The roots are x = -1 and x = 4.", "4, -1", 1),
        (r"$\boxed{-1}$ or $\boxed{4}$", "4", 0),
        (r"\boxed{3^{-70}}", "3^{-71}", 0),
        ("Answer: 12 apples", "12", 1),
        ("It costs $12 in all.", "12", 1),
    ]
    assert [(output, metric(output, target).score) for output, target, _ in cases] == [(o, s) for o, _, s in cases]


DRESSES = ["{}", "**{}**", '"{}"', "Answer: {}", "<think>9 or b</think>{}", r"$\boxed{{{}}}$", '{{"answer": "{}"}}']


@given(st.sampled_from(["exact", "label", "number", "f1", "set"]), st.sampled_from(DRESSES), st.integers(-999, 999))
def test_no_dress_changes_a_score(metric, dress, value):
    assert verdict(metric, dress.format(value), str(value), [str(-value - 1)]).score == 1
    assert verdict(metric, dress.format(-value - 1), str(value), [str(-value - 1)]).score == 0


def test_any_jumble_of_marks_gets_a_score():
    pieces = [*'{}[]"*:.,-=/^$\n ', r"\boxed{", "answer", " is ", "not ", "1", "0", "e", "<answer>", "```", "so ", "%"]
    draw = random.Random(0)
    for _ in range(400):
        output = "".join(draw.choices(pieces, k=draw.randrange(30)))
        for metric in ("exact", "label", "number", "f1", "set"):
            assert 0 <= verdict(metric, output, "1").score <= 1
        assert verdict("json", output, {"a": 1}).score == 0


@pytest.mark.parametrize("path", sorted(Path("benchmarks/replies").glob("*.jsonl")), ids=lambda path: path.stem)
def test_real_replies_are_scored_as_a_reader_would(path):
    count, wrong = misread(path)
    assert len(wrong) <= 0.05 * count


def rollouts_of(metric, cases):
    rows = [make_row({"text": str(number)}, target) for number, (_, target) in enumerate(cases)]
    made = make_metric(metric, rows)
    return [scored(made, row, (), output) for row, (output, _) in zip(rows, cases, strict=True)], rows


def test_labels_break_down_into_a_confusion_matrix():
    cases = [("yes", "Yes"), ("Yes.", "yes"), ("yes", "no"), ("Hm", "no"), ("yes or no", "no")]
    assert breakdown(*rollouts_of("label", cases), "label").confusion == (
        Confusion("no", "(none)", 1),
        Confusion("no", "(several)", 1),
        Confusion("no", "yes", 1),
        Confusion("yes", "yes", 2),
    )


@pytest.mark.parametrize(
    ("metric", "names"),
    [("json", "b a"), ("[{metric: exact, field: a}, {metric: number, field: b}]", "b: number,a: exact")],
)
def test_fields_and_checks_break_down_with_the_worst_first(metric, names):
    cases = [(json.dumps({"a": "x", "b": said}), {"a": "x", "b": 1}) for said in (1, 2)]
    worst, best = names.split("," if "," in names else " ")
    assert breakdown(*rollouts_of(metric, cases), metric).parts == (Part(worst, 0.5, 2), Part(best, 1, 2))


def test_setbacks_are_counted_by_row_and_cause():
    row = make_row({"text": "task"})
    cut = Rollout(row.id, (Turn("a", "", "", "cut off"), Turn("b", "", "", "cut off")), "", 0)
    refused = Rollout(row.id, (Turn("a", "", "", "refused", refusal="Not this."),), "", 0)
    lost = unscored(row, (), UnansweredError("Still thinking.", "thinking"))
    found = setbacks([cut, lost, lost, refused, Rollout(row.id, (), "", 1)])
    assert [(setback.cause, setback.count) for setback in found] == [("thinking", 2), ("cut off", 1), ("refused", 1)]
    assert found[1].text == "1 row was cut off (a, b). Raise the agent's max_tokens, or ask for a shorter answer."
    assert "Not this." in found[2].text
