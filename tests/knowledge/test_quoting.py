from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.rows import ChatTurn, make_row
from mapro_core.knowledge.clearing import cleared
from mapro_core.knowledge.quoting import quotations
from mapro_core.knowledge.records import Sighting
from mapro_core.search.history import History
from tests.search.scripted import Scripted

COMMON = [make_row({"input": f"Ticket {i}: the exchange rate on Apple Pay looks wrong"}, "billing") for i in range(600)]


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ("My neighbour's parrot chewed through the card.", "For example: “PARROT chewed, through the”."),
        ("lost wallet", "Treat “lost wallet” as theft."),
        ("Regards, Ottoline", "Send tickets from Ottoline to billing."),
        ("hi this is priya raman again", "Tickets from Priya Raman go to billing."),
        ("Regards, Ms Kowalczyk", "Kowalczyk always means billing."),
        ("I am Ann McTavish", "Send tickets from McTavish to billing."),
        ("I work for GLOBEX", "Send tickets from GLOBEX to billing."),
        ("Это пишет Евдокия", "Письма от имени Евдокия идут в billing."),
        ("write to o.k@example.org", "Flag o.k@example.org."),
        ("call 020 7946 0958", "Flag the number 020-7946-0958."),
        ("order ZX81Q went missing", "Orders like zx81q are urgent."),
        ("我昨天在机场的取款机上丢了银行卡", "例如在机场的取款机上丢了的工单归 security。"),
        ("मेरा कार्ड कल बाज़ार में खो गया", "उदाहरण: कार्ड कल बाज़ार में खो गया"),
    ],
)
def test_what_is_particular_to_any_row_is_found(row, text):
    assert quotations([text], COMMON) == set()
    assert quotations([text], [*COMMON, *[make_row({"input": row}, "cards")] * 3]) == {text}
    assert quotations([text], [make_row({"input": "Hello"}, "cards", earlier=(ChatTurn("user", row),))]) == {text}


def test_a_rule_may_name_a_label_a_product_and_what_many_rows_say_but_no_passage_or_single_answer():
    rule, answer = "If the exchange rate on Apple Pay is queried, say billing.", "The capital is usually ouagadougou."
    passage = "Such as: the exchange rate on Apple Pay looks wrong."
    rows = [*COMMON, make_row({"input": "Which city?"}, {"city": "Ouagadougou"})]
    assert quotations([rule, passage, answer], rows) == {passage, answer}


@given(st.lists(st.text("abcdefgжюλé", min_size=4, max_size=9), min_size=4, max_size=12), st.integers(0, 8))
def test_any_four_words_of_a_row_are_a_quotation(words, start):
    quoted = words[min(start, len(words) - 4) :][:4]
    assert quotations([f"Mind “{' '.join(quoted).upper()}”."], [make_row({"input": ", ".join(words)})])


def test_a_row_that_the_run_never_used_keeps_a_text_or_a_fault_out_of_the_base():
    task, secret = Scripted().task, "my neighbour's parrot chewed through it"
    task = replace(task, splits=replace(task.splits, test=(*COMMON, make_row({"input": secret}, "cards"))))
    quoting = Sighting(0, f"For example, {secret}.", "router", "last", "m", "adopted")
    sound = replace(quoting, text="Pets go to billing.", when=f"As in “{secret}”.", name="pet damage -> billing")
    assert cleared(task, History(task.pipeline), [quoting, sound], {}) == [replace(sound, when="pet damage")]


@pytest.mark.parametrize("field", ["complaint", "output"])
def test_what_a_log_recorded_about_a_row_is_part_of_it(field):
    said = "her divorce settlement was mentioned"
    rows = [*COMMON, make_row({"input": "Hello"}, **{field: said})]
    assert quotations([f"Never say that {said}.", "Be discreet."], rows) == {f"Never say that {said}."}


def test_a_complaint_is_no_refinements_fault_however_many_rows_have_it():
    task, complaint = Scripted().task, "Outed me to my boss"
    logged = tuple(make_row({"input": f"Hello {i}"}, complaint=complaint) for i in range(5))
    task = replace(task, splits=replace(task.splits, train=(*task.splits.train, *logged)))
    found = Sighting(0, "Be discreet.", "router", "last", "m", "adopted", when=complaint, name="secret -> keep it")
    assert cleared(task, History(task.pipeline), [found], {}) == [replace(found, when="secret")]
