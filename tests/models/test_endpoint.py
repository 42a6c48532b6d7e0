import pytest

from mapro_core.errors import InputError
from mapro_core.models.endpoint import DUMMY_KEY, USUAL_URLS, locate

KEY = "sk-marked-0123456789"


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
def test_the_usual_key_goes_only_to_the_usual_endpoint(kind, monkeypatch):
    monkeypatch.setenv(f"{kind.upper()}_API_KEY", KEY)
    assert locate(f"{kind}:m").key == locate(f"{kind}:m", f"{USUAL_URLS[kind]}/").key == KEY
    assert locate(f"{kind}:m", "http://127.0.0.1:9").key == locate("ollama:m").key == DUMMY_KEY
    assert KEY not in repr(locate(f"{kind}:m"))


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
def test_a_base_url_in_the_environment_is_neither_obeyed_nor_ignored(kind, monkeypatch):
    monkeypatch.setenv(f"{kind.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{kind.upper()}_BASE_URL", "http://127.0.0.1:9")
    with pytest.raises(InputError, match="_BASE_URL is set"):
        locate(f"{kind}:m")
    assert locate(f"{kind}:m", USUAL_URLS[kind]).key == KEY


@pytest.mark.parametrize(
    ("spec", "given", "url"),
    [
        ("anthropic:m", "http://localhost:9/v1/", "http://localhost:9"),
        ("Ollama:m:1b", " http://LOCALHOST:9 ", "http://localhost:9/v1"),
        ("openai:m", "http://[::1]:9/api/", "http://[::1]:9/api"),
    ],
)
def test_an_address_is_tidied(spec, given, url):
    endpoint = locate(spec, given)
    assert (endpoint.url, endpoint.loopback) == (url, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gpt-4o"], "names no model"),
        (["openai:"], "names no model"),
        (["anthropic:m"], "ANTHROPIC_API_KEY is not set"),
        (["openai:m", "localhost:9"], "not a web address"),
        (["openai:m", "http://localhost:port"], "not a web address"),
        (["openai:m", f"http://me:{KEY}@localhost"], "password"),
        (["openai:m", f"http://localhost?key={KEY}"], "query"),
        (["openai:m", None, f"{KEY}…"], "character that no key has"),
        (["openai:m", None, None, KEY], "name of an environment variable"),
    ],
)
def test_bad_input_is_refused_without_repeating_the_key(arguments, words):
    with pytest.raises(InputError, match=words) as caught:
        locate(*arguments)
    assert KEY not in str(caught.value)
