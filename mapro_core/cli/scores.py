"""The commands that score given prompts: evaluate, confirm and check."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from mapro_core.cli.options import (
    FAILED_CHECK,
    DataEncoding,
    Force,
    Inputs,
    Json,
    MaxCalls,
    MaxCost,
    RunId,
    Target,
    connecting,
    scoring,
    taking,
)
from mapro_core.cli.output import ROWS_SHOWN, brief, check_writable, show, show_json, spent, tell, write_files
from mapro_core.cli.results import LONGEST_TEXT, show_comparison, show_details
from mapro_core.errors import InputError, MaproError
from mapro_core.wording import counted

if TYPE_CHECKING:
    from mapro_core.runs.comparing.check import Check
    from mapro_core.runs.scoring.evaluation import Evaluation

FAILURES_SHOWN = 5
BROKEN_SHOWN = 20


@taking(scoring, connecting)
def evaluate(
    rows: Annotated[int | None, Option(metavar="N", help="Score a fair sample. Up to 10 rows are shown.")] = None,
    fail_under: Annotated[
        float | None, Option(metavar="X", help="Exit with 3 if the score is below this share, such as 0.8.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Score a pipeline's prompts on rows."""
    from mapro_core.cli.backend import api
    from mapro_core.cli.progress import count_rows
    from mapro_core.runs.scoring.evaluation import why_none_was_scored

    result = api.evaluate(rows=rows, fail_under=fail_under, on_rows=count_rows(), **options)
    if json:
        show_json(result.to_json())
    else:
        _show_evaluation(result)
    if result.score is None:
        raise MaproError(f"No row could be scored. {why_none_was_scored(result.setbacks)}")
    if fail_under is not None and not result.passed:
        if result.score < fail_under:
            tell(f"Failed: the score of {result.score:.4g} is under {fail_under:g}.")
            raise Exit(FAILED_CHECK)
        raise MaproError(
            f"With {counted(result.unscored, 'row')} unscored, the score may be under {fail_under:g}. "
            "Have them scored, or choose a sample with --rows."
        )


def confirm(
    run: RunId,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Fresh rows. Default: test rows that the run left unused.")
    ] = None,
    input: Inputs = None,
    target: Target = None,
    encoding: DataEncoding = None,
    max_calls: MaxCalls = 2000,
    max_cost: MaxCost = None,
    json: Json = False,
) -> None:
    """Compare a run's starting prompts and champion on fresh rows."""
    from mapro_core.cli.backend import api
    from mapro_core.cli.progress import count_rows

    result = api.confirm(
        run,
        data,
        input=input,
        target=target,
        encoding=encoding,
        max_calls=max_calls,
        max_cost=max_cost,
        on_rows=count_rows(),
    )
    if json:
        show_json(result.to_json())
    else:
        show_comparison(result, FAILURES_SHOWN)
        show(result.verdict, f"{spent(result.spend.calls, result.spend.cost)}.", *result.notes)


@taking(scoring, connecting)
def check(
    against: Annotated[Path | None, Option(metavar="OLD", help="The pipeline in use today.")] = None,
    against_model: Annotated[
        str | None, Option(metavar="SPEC", help="The model that plays the agents today, if not --model.")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="X", help="Pass only if a loss this large is ruled out: 0.05 is 5 points.")
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Passes over the rows. Default: 1, or 3 if varying replies leave a doubt.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE.xml", help="Write the result as JUnit XML.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE.md", help="Write a summary for a pull request.")] = None,
    force: Force = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Compare a new pipeline or model with the one in use. Exit with 3 on a reliable loss."""
    from mapro_core.cli.backend import api
    from mapro_core.cli.progress import count_rows
    from mapro_core.figures.results.check_files import junit_xml, markdown_summary

    if junit and markdown and junit.resolve() == markdown.resolve():
        raise InputError(f"--junit and --markdown both name {junit}. Give each a file of its own.")
    check_writable(junit, markdown, force=force)
    result = api.check(
        against=against, against_model=against_model, margin=margin, repeats=repeats, on_rows=count_rows(), **options
    )
    files = {junit: junit_xml(result, options["pipeline"].name)} if junit else {}
    if markdown:
        files[markdown] = markdown_summary(result)
    write_files(files, force)
    if json:
        show_json(result.to_json())
    else:
        _show_check(result)
    if result.finding.outcome == "undecided":
        raise MaproError("Too few rows were scored for the check to pass. The result says why.")
    if not result.passed:
        raise Exit(FAILED_CHECK)


def _show_evaluation(result: "Evaluation") -> None:
    shown = result.results
    if result.rows > ROWS_SHOWN:
        failed = [row for row in shown if row["score"] is not None and row["score"] < 1]
        shown = failed[:FAILURES_SHOWN]
        if shown:
            show(f"{counted(len(failed), 'row')} failed. The first {len(shown)}, of those that --json lists:", "")
    for row in shown:
        show(f"Input:  {brief(row['input'], LONGEST_TEXT)}", f"Output: {brief(row['output'], LONGEST_TEXT)}")
        if row["answer"]:
            show(f"Answer: {brief(row['answer'], LONGEST_TEXT)}")
        verdict = "unscored" if row["score"] is None else f"{row['score']:.0%}"
        show(f"Score:  {verdict}. {row['feedback']}", "")
    show_details(result)
    score = "No score"
    if result.score is not None and result.interval:
        score = f"Score {result.score:.1%} (95% band {result.interval[0]:.0%} to {result.interval[1]:.0%})"
    cost = spent(result.spend.calls, result.spend.cost)
    show(f"{score} on {counted(result.rows, 'row')}, {result.unscored:,} unscored. {cost}.", *result.notes)


def _show_check(result: "Check") -> None:
    show_comparison(result, BROKEN_SHOWN)
    changes = f"{counted(len(result.fixed), 'row')} fixed, {len(result.broken):,} broken"
    show(result.verdict, f"{changes}. {spent(result.spend.calls, result.spend.cost)}.", *result.notes)
