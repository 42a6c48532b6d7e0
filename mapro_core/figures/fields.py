"""A message as the app words it: where the command line names a flag, the app names the field to change."""

import re

FIELDS = {
    "--api-key-env": "“Key”",
    "--base-url": "“Base URL”",
    "--concurrency": "“Calls at once”",
    "--data": "“Rows”",
    "--effort": "“Thinking effort”",
    "--encoding": "“Encoding”",
    "--examples": "“Allow examples”",
    "--header": "“Headers”",
    "--input": "“Inputs”",
    "--judge-model": "“Another model for”",
    "--max-calls": "“Cap in calls”",
    "--max-cost": "“Cap in dollars”",
    "--mcp": "“MCP server”",
    "--method": "“Method”",
    "--metric": "“Metric”",
    "--model": "“Model name”",
    "--model-for": "“Another model for”",
    "--mutator-model": "“Another model for”",
    "--pool-size": "“Candidates an agent”",
    "--price": "“Dollars per million tokens”",
    "--rounds": "“Most rounds”",
    "--seed": "“Seed”",
    "--split": "“Split”",
    "--target": "“Right answer”",
    "--test-data": "“Test rows”",
    "--tool-timeout": "“Seconds for a tool”",
    "--tools": "“Tools file”",
    "--try-model": "“Try cheaper models”",
}
# Remedies that are a command, or a way of writing an argument.
PHRASES = {
    r"name the key's variable with --api-key-env": "type it in the field “Key”, or name its variable",
    r"--api-key-env takes": "The field “The key's environment variable” takes",
    r"or name another with --api-key-env": "or type the key in the field “Key”",
    r"([wc]ould do is \$?([\d.]+)) \((--max-\w+) \2\)": r"\1, in \3",
    r"Write it as 50,25,25": "Change the boxes under “Split”",
    r"Write shares that add up to 100, such as 50,25,25": "Change the boxes under “Split”",
    r", and then put the result to `mapro check` with the smaller one": "",
    r"--try-model SPEC": "--try-model",
    r"Write anthropic:NAME, openai:NAME, ollama:NAME or practice": "Fill in the fields “Provider” and “Model name”",
    r", such as anthropic:NAME, openai:NAME or ollama:NAME": " in the field “Provider”",
    r"with `mapro save RUN FILE`": "from the Results page",
    r"To remove it: mapro delete \S+ --yes": "Delete it on the first page",
    r", or replace it with --force": "",
    r"with --format inline": "instead",
    r"`mapro report \S+`": "The Results page",
    r"`mapro runs`": "The first page",
    r"`mapro knowledge [a-z -]+`": "The Knowledge page",
}
# A flag that stands between quotes is the user's own text. A value is a number, an address, a NAME or a NAME=value.
_FLAG = re.compile(
    r"(?<![\w'\"-])`?(?P<flag>--[a-z]+(?:-[a-z]+)*)(?![\w'\"-])"
    r"(?: (?P<value>(?:https?://|\d|[A-Z]{2}|[\w-]+=|utf-|cp\d|latin)(?:[^\s)`]*[^\s).,;`])?))?`?"
)


def in_app(message: str) -> str:
    for phrase, words in PHRASES.items():
        message = re.sub(phrase, words, message)
    return _FLAG.sub(_field, message)


def _field(found: re.Match[str]) -> str:
    if found["flag"] not in FIELDS:
        return found[0]
    field = f"the field {FIELDS[found['flag']]}"
    if found["value"]:
        return f"{found['value']} in {field}"
    starts_sentence = re.search(r"(\A|[.!?]\s)\Z", found.string[: found.start()])
    return field[0].upper() + field[1:] if starts_sentence else field
