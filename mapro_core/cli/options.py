"""The options that several commands share, in groups. Each reaches `runs.api` under the same name."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]

FAILED_CHECK = 3  # The exit code of a score that is too low, or of a loss.

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, from `mapro runs`.")]
PipelineFile = Annotated[
    Path,
    Argument(metavar="PIPELINE", help="A pipeline file, or a Mermaid, DOT, GraphML, node-link or CrewAI file."),
]
Inputs = Annotated[list[str] | None, Option(metavar="COL", help="An input column. Repeat it for several.")]
Target = Annotated[str | None, Option(metavar="COL", help="The column of right answers.")]
MaxCalls = Annotated[int, Option(metavar="N", help="The most model calls. One that is turned away is not counted.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="The most dollars. Default: 5 where the price is known.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's encoding, such as windows-1252. Default: UTF-8, or its BOM's.")
]
DataEncoding = Annotated[
    str | None, Option(metavar="NAME", help="The data's encoding, such as windows-1252. Default: UTF-8, or its BOM's.")
]
Force = Annotated[bool, Option("--force", help="Replace a file that is already there.")]
Review = Annotated[
    bool | None, Option("--review/--no-review", help="Wait for a person to decide each mutation in the app.")
]


def scoring(
    pipeline: PipelineFile,
    data: Annotated[Path, Option(metavar="FILE", help="The rows: CSV, TSV, Excel, JSON, JSON Lines, YAML or Parquet.")],
    metric: Annotated[
        str,
        Option(
            metavar="M",
            help="exact, label, set, json, number, f1, math, code, 'rubric: CRITERIA', FILE.yaml or FILE.py:NAME.",
        ),
    ],
    model: Annotated[str, Option(metavar="SPEC", help="anthropic:NAME, openai:NAME, ollama:NAME or practice.")],
    input: Inputs = None,
    target: Target = None,
    encoding: DataEncoding = None,
    pipeline_encoding: Annotated[str | None, Option(metavar="NAME", help="The same for the pipeline's files.")] = None,
    tools: Annotated[
        list[Path] | None, Option(metavar="FILE.py", help="A function for each of the pipeline's tools, by name.")
    ] = None,
    mcp: Annotated[
        list[str] | None, Option(metavar="COMMAND_OR_URL", help="An MCP server that has the pipeline's tools.")
    ] = None,
    tool_timeout: Annotated[float, Option(metavar="SECONDS", help="The longest that one tool call may take.")] = 60.0,
    executor: Annotated[
        str | None, Option(metavar="FILE.py:FUNCTION", help="Your own function, run in place of the pipeline.")
    ] = None,
    concurrency: Annotated[int, Option(metavar="N", help="The most calls in flight.")] = 8,
    max_calls: MaxCalls = 2000,
    max_cost: MaxCost = None,
) -> None:
    """What it takes to score a pipeline on rows."""


def connecting(
    base_url: Annotated[
        str | None, Option(metavar="URL", help="Another endpoint, for every model of --model's provider.")
    ] = None,
    api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds the key for that endpoint.")
    ] = None,
    header: Annotated[
        list[str] | None,
        Option(metavar="NAME=ENV_VARIABLE", help="A header for that endpoint, whose value is in a variable."),
    ] = None,
    price: Annotated[
        list[str] | None,
        Option(metavar="[SPEC=]IN,OUT", help="Dollars per million input and output tokens, if not known."),
    ] = None,
    model_for: Annotated[
        list[str] | None, Option(metavar="NAME=SPEC", help="A model for one agent or role. Repeat it for several.")
    ] = None,
    effort: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]LEVEL", help="Thinking: none, low, medium or high, for all or for one agent or role."),
    ] = None,
) -> None:
    """Where the models are, and how they are used."""


def advising(
    judge_model: Annotated[str | None, Option(metavar="SPEC", help="The judge, critic and blamer.")] = None,
    mutator_model: Annotated[str | None, Option(metavar="SPEC", help="The model that writes mutations.")] = None,
) -> None:
    """The models that advise a search."""


def searching(
    split: Annotated[
        str, Option(metavar="A,B,C", help="Shares for training, validation and test. The last may be 0.")
    ] = "50,25,25",
    test_data: Annotated[Path | None, Option(metavar="FILE", help="Test rows in a file of their own.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the search. The split does not depend on it.")] = 0,
    rounds: Annotated[int | None, Option(metavar="N", help="The most rounds.")] = None,
    pool_size: Annotated[int, Option(metavar="K", help="Candidates per agent.")] = 5,
    patience: Annotated[int | None, Option(metavar="N", help="Rounds with no gain before stopping.")] = None,
    validation_rows: Annotated[
        int | None, Option(metavar="N", help="Validation rows to use. Default: as many as suit the budget.")
    ] = None,
    examples: Annotated[
        bool, Option("--examples", help="Let a mutation copy training rows into a prompt, as examples.")
    ] = False,
    always_judge: Annotated[
        bool, Option("--always-judge", help="Ask the judge in every round, not only where that saves money.")
    ] = False,
    no_mutations: Annotated[bool, Option("--no-mutations", help="Only choose among the given candidates.")] = False,
    no_judge: Annotated[bool, Option("--no-judge", help="Ablation: no judged rewards.")] = False,
    no_handoff_effects: Annotated[bool, Option("--no-handoff-effects", help="Ablation: no hand-off rewards.")] = False,
    no_demonstrations: Annotated[bool, Option("--no-demonstrations", help="Ablation: no demonstrations.")] = False,
) -> None:
    """What shapes a search."""


def taking(*groups: Command) -> Callable[[Command], Command]:
    """Give a command the groups' parameters before its own. It receives them as `**options`."""

    def extend(command: Any) -> Any:
        signatures = [inspect.signature(function) for function in (*groups, command)]
        parameters = [p for signature in signatures for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        command.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return extend
