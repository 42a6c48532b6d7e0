import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.errors import InputError
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Reply, Request
from mapro_core.models.prices import FREE, Price, listed_price, parse_price
from mapro_core.models.providers import connect
from mapro_core.models.roster import Roster

URL = "http://127.0.0.1:9"


@pytest.mark.parametrize("prompt", [1000, 400_000])
def test_a_listed_price_agrees_with_its_table_on_cached_and_long_prompts(prompt):
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=prompt + 700, output_tokens=50, cache_read_tokens=300, cache_write_tokens=400)
    expected = calc_price(usage, "claude-haiku-5-5", provider_id="anthropic").total_price
    cost = listed_price("anthropic", "claude-haiku-5-5").cost(Reply("", "done", prompt, 50, 300, 400))
    assert cost == pytest.approx(float(expected))


def test_an_unknown_price_is_asked_for_when_money_is_capped():
    provider = connect("openai:unheard-of", URL)
    assert Roster(provider).caps() == Caps(2000, None)
    with pytest.raises(InputError, match=r"price of openai:unheard-of.*--price"):
        Roster(provider).caps(cost=1)
    assert Roster(provider, prices={provider.identity: Price(3, 15)}).caps() == Caps(2000, 5)


def test_only_an_ollama_model_on_this_machine_is_free():
    assert connect("ollama:m", URL).price == FREE
    assert connect("ollama:m-cloud", URL).price is None


@given(st.text(), st.text(), st.integers(1, 5000), st.floats(0, 1))
def test_the_reservation_bounds_the_cost(system, user, limit, cached):
    price, tokens = Price(3, 15), len((system + user).encode())
    reply = Reply("", "done", tokens - int(tokens * cached), limit, 0, int(tokens * cached))
    assert price.cost(reply) <= price.most(Request("agent", system, user), limit)


def test_a_typed_price_is_read_or_refused():
    assert parse_price(" $3, 15") == Price(3, 15)
    for text in ("3", "a,b", "-1,2", "nan,1", "1,2,3,4,5", ""):
        with pytest.raises(InputError, match="per million"):
            parse_price(text)


@pytest.mark.parametrize("caps", [(0, None), (10**30, None), (5, 0), (5, float("nan"))])
def test_a_senseless_cap_is_refused(caps):
    with pytest.raises(InputError, match="The cap on"):
        Caps(*caps)
