import pytest

from mapro_core.data.rows import make_row
from mapro_core.search.mutations.copying import CopyGuard

OTHERS = [make_row({"input": f"How do I pay my bill for month {n}?"}, "billing") for n in range(20)]


def objection(row, added, target="care", others=OTHERS):
    shown = make_row({"input": row}, target)
    return CopyGuard([shown], [*others, shown]).objection("You route tickets.", added)


@pytest.mark.parametrize(
    ("row", "added", "kind"),
    [
        ("My parcel was left out in the rain again", "If it says: my parcel was left out in the rain again", "passage"),
        ("这部电影太无聊了我中途睡着了", "例如:这部电影太无聊了,我中途睡着了。", "passage"),
        ("Мою посылку опять оставили под дождём", "«Мою посылку опять оставили под дождём» значит care", "passage"),
        ("Write to jo.bloggs@example.org please", "Mail from jo.bloggs@example.org is care.", "detail"),
        ("Call me on 07700 900123", "The number 07700-900-123 is care.", "detail"),
        ("我的电话是13800138000请回电", "号码13800138000归客服。", "detail"),
        ("Order AB-20391 is late", "Order ab-20391 goes to care.", "detail"),
        ("Hello, this is Maria Lopez and I am locked out", "Send Maria Lopez to care.", "name"),
        ("Меня зовут Ольга, не могу войти", "Ольга идёт в care.", "name"),
        ("你好,我叫王小明,无法登录", "王小明的问题归客服。", "name"),
    ],
)
def test_a_copied_row_or_personal_detail_is_stopped_in_any_script(row, added, kind):
    assert kind in objection(row, added)


@pytest.mark.parametrize(
    ("row", "added"),
    [
        ("Can I use Apple Pay or Google Pay with this card?", "Apple Pay or Google Pay goes to account_care."),
        ("I want a refund for my order", "Send a wish for a refund to care."),
        ("我想申请退款,订单还没到", "退款问题归客服。"),
        ("It failed in 2024 with a 50.00 fee", "A fee of 50.00 in 2024 goes to care."),
    ],
)
def test_a_rule_may_name_a_product_a_topic_or_a_rare_label(row, added):
    assert objection(row, added, "account_care") is None


def test_an_answer_is_stopped_only_where_rows_have_answers_of_their_own():
    capitals = [make_row({"input": f"Capital of land {n}?"}, f"Town {n}") for n in range(20)]
    assert "an answer" in objection("Capital of Peru?", "For Peru say Lima.", "Lima", capitals)
    assert objection("Capital of Peru?", "For Peru say Lima.", "Lima") is None


def test_wording_that_many_rows_share_is_nobodys():
    assert objection("How do I pay my bill for month 1?", "“How do I pay my bill for month” is billing.") is None


def test_a_row_of_a_word_or_two_is_a_term_that_a_rule_may_use():
    assert objection("Lost card", "A lost card goes to care.") is None


def test_a_detail_that_the_prompt_already_had_may_be_written_again():
    shown = make_row({"input": "I wrote to help@example.org twice"}, "care")
    guard = CopyGuard([shown], [*OTHERS, shown])
    assert guard.objection("Our address is help@example.org.", "Mail to help@example.org is care.") is None
