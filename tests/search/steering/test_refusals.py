import pytest

from mapro_core.search.prompts.replacements import difference
from mapro_core.search.records import Mutation
from mapro_core.search.steering.refusals import Refusal

PROMPT = "You route tickets.\n1. Be fair.\n2. Send refund tickets to billing.\nReply with the desk."


def change(before, after):
    return Mutation("rule", difference(before, after))


def adding(text):
    return PROMPT.replace("Be fair.", f"Be fair.{text}")


@pytest.mark.parametrize(
    ("refused", "other", "comes_back"),
    [
        (adding(" Watch for sarcasm."), f"{PROMPT}\n3. WATCH for  sarcasm!", True),
        (adding(" Be creative."), f"Be brief. Be creative. {PROMPT}", True),
        (adding(" 请特别注意反讽的语气。"), f"{PROMPT}\n务必请特别注意反讽的语气和措辞。", True),
        (adding(" Watch for sarcasm."), adding(" Watch for irony."), False),
        (adding(" No."), adding(" No refunds after a year."), False),
        (PROMPT.replace("Be fair", "Be fair to refund tickets"), adding(" Hold refund tickets a day."), False),
        (PROMPT.replace("\nReply with the desk.", ""), "You route tickets.", True),
        (PROMPT.replace("\nReply with the desk.", ""), PROMPT.replace("the desk", "the right desk"), False),
    ],
)
def test_a_refused_change_is_known_again_and_a_word_or_two_is_not(refused, other, comes_back):
    refusal = Refusal("router", change(PROMPT, refused), PROMPT)
    assert refusal.comes_back(change(PROMPT, other), PROMPT, other) == comes_back


def test_a_refused_sentence_cannot_be_reached_by_changing_one_word_of_another():
    refusal = Refusal("router", change(PROMPT, adding(" Watch for sarcasm.")), PROMPT)
    before, after = adding(" Watch for irony."), adding(" Watch for sarcasm.")
    assert refusal.comes_back(change(before, after), before, after)


VOUCHER, PLAN = "Offer a voucher first.", "Mention the loyalty plan."
TO_SALES = PROMPT.replace("billing", "sales")


@pytest.mark.parametrize(
    ("refused", "other", "comes_back"),
    [
        (TO_SALES, f"{TO_SALES}\n{PLAN}", True),
        (TO_SALES, TO_SALES.replace("sales.", f"sales. {PLAN}"), True),
        (TO_SALES, f"{PROMPT}\nSend new leads to sales.", False),
        (f"{PROMPT}\n3. {VOUCHER}\n4. {PLAN}", f"{PROMPT}\n3. {PLAN}\n4. {VOUCHER}", True),
        (f"{PROMPT} {VOUCHER} {PLAN}", f"{VOUCHER}\n{PROMPT}\nSmile. {PLAN}", True),
        (f"{VOUCHER}\n{PROMPT}\n{PLAN}", f"{VOUCHER}\n{PROMPT}\n{PLAN}\nSmile.", True),
        (f"{PROMPT} {VOUCHER} {PLAN}", f"{PROMPT} {PLAN}", False),
        ("1. Be fair.\n2. Send refund tickets to billing.", "1. Be fair.", True),
    ],
)
def test_a_refused_change_is_known_inside_a_larger_one_and_in_another_order(refused, other, comes_back):
    refusal = Refusal("router", change(PROMPT, refused), PROMPT)
    assert refusal.comes_back(change(PROMPT, other), PROMPT, other) == comes_back


def test_a_refused_change_cannot_come_back_one_sentence_at_a_time():
    refusal = Refusal("router", change(PROMPT, f"{PROMPT} {VOUCHER} {PLAN}"), PROMPT)
    half, whole = f"{PLAN}\n{PROMPT}", f"{PLAN}\n{PROMPT}\n{VOUCHER}"
    assert not refusal.comes_back(change(PROMPT, half), PROMPT, half)
    assert refusal.comes_back(change(half, whole), half, whole)
    assert not refusal.comes_back(change(whole, f"{whole} Smile."), whole, f"{whole} Smile.")
