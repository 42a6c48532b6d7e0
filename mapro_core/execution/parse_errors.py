"""Tell an error that a reply caused in the user's code from a mistake in that code, as far as its kind shows."""

import re

_OF_A_PARSER = re.compile("Pars|Decode|Validation|YAML")  # in the name of the class, whichever library it is from
_USUAL = (ValueError, IndexError, AssertionError, StopIteration)
_POSSIBLE = (KeyError, TypeError, AttributeError, ArithmeticError, SyntaxError)
_PARSED_TYPES = (dict, list, str, int, float, bool)


def may_come_from_a_reply(error: BaseException) -> bool:
    """A misspelt name or a service that is down does not, and says nothing about any prompt."""
    if isinstance(error, AttributeError) and error.obj is not None:
        # `json.loads(reply).get` fails on a list. `reply.lowr` fails on anything.
        return isinstance(error.obj, _PARSED_TYPES) and any(hasattr(kind, error.name or "") for kind in _PARSED_TYPES)
    return isinstance(error, _USUAL + _POSSIBLE) or _is_of_a_parser(error)


def usually_comes_from_a_reply(error: BaseException, has_reply: bool) -> bool:
    """A parser's error does even with no reply in sight, since the code may have called a model by itself."""
    found_nothing = "NoneType" in str(error)  # as in `re.search(...).group()`
    return _is_of_a_parser(error) or (has_reply and (isinstance(error, _USUAL) or found_nothing))


def _is_of_a_parser(error: BaseException) -> bool:
    return any(_OF_A_PARSER.search(kind.__name__) for kind in type(error).__mro__)
