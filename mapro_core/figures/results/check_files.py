"""A check as the files that CI reads: JUnit XML, and a Markdown summary for a pull request."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mapro_core.data.table import as_text
from mapro_core.execution.rollout import Rollout
from mapro_core.pipeline.requests import row_text
from mapro_core.runs.comparing.check import Check
from mapro_core.runs.results.details import RowChange

ROWS_IN_SUMMARY = 20
LONGEST_TEXT = 500  # With the above, this keeps a summary within the 65,536 characters of a comment on GitHub.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def junit_xml(check: Check, name: str) -> bytes:
    """A case for the verdict, and one for each row. Broken rows are failures only if the check did not pass."""
    suite = Element("testsuite", name=_printable(f"mapro check: {name}"))
    verdict = SubElement(suite, "testcase", classname="mapro.check", name="verdict")
    if not check.passed:
        SubElement(verdict, "failure" if check.finding.outcome == "failed" else "error", message=check.verdict)
    SubElement(verdict, "system-out").text = _printable("\n".join([check.verdict, *_remarks(check)]))
    for number, change in enumerate(check.tested, 1):
        title = f"{change.row.place or f'row {number}'}: {_cut(' '.join(row_text(change.row.inputs).split()), 80)}"
        case = SubElement(suite, "testcase", classname="mapro.check.rows", name=_printable(title))
        if cause := change.before.error or change.after.error:
            SubElement(case, "skipped", message=_printable(cause))
        elif change.gain < 0 and not check.passed:
            message = f"Broken: from {change.before.score:.0%} to {change.after.score:.0%}."
            SubElement(case, "failure", message=message).text = _printable(change_text(change))
        elif change.gain:
            SubElement(case, "system-out").text = _printable(change_text(change))
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    counts = {attribute: str(len(suite.findall(path))) for attribute, path in counted.items()}
    suite.attrib.update(counts)
    root = Element("testsuites", counts)
    root.append(suite)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def markdown_summary(check: Check) -> bytes:
    """Whatever a user or a model wrote is inside a code block, where it cannot be a link, an image or a mention."""
    broken, fixed = check.broken, check.fixed
    blocks = [
        f"## Prompt check: {check.finding.outcome}",
        check.verdict,
        "| Before | After | Fixed rows | Broken rows | Calls |\n|---|---|---|---|---|\n"
        f"| {check.before:.1%} | {check.after:.1%} | {len(fixed):,} | {len(broken):,} | {check.spend.calls:,} |",
    ]
    if remarks := _remarks(check):
        blocks.append(_fenced("\n".join(_cut(remark, LONGEST_TEXT) for remark in remarks)))
    if broken:
        blocks.append("### Broken rows")
        blocks += [_fenced(change_text(change)) for change in broken[:ROWS_IN_SUMMARY]]
    if len(broken) > ROWS_IN_SUMMARY:
        blocks.append(f"And {len(broken) - ROWS_IN_SUMMARY:,} more, which `--json` and `--junit` list.")
    return _printable("\n\n".join(blocks) + "\n").encode()


def change_text(change: RowChange, longest: int = LONGEST_TEXT) -> str:
    row = change.row
    lines = {
        "Where": row.place,
        "Input": row_text(row.inputs),
        "Target": "" if row.target is None else as_text(row.target),
        "Before": _outcome(change.before),
        "After": _outcome(change.after),
        "Why": change.after.feedback,
    }
    return "\n".join(f"{name + ':':8}{_cut(' '.join(text.split()), longest)}" for name, text in lines.items() if text)


def _outcome(rollout: Rollout) -> str:
    is_whole = rollout.answer in (None, "", rollout.output.strip())
    shown = rollout.output if is_whole else f"{rollout.answer}, read from: {rollout.output}"
    return f"{rollout.score:.0%}  {shown}"


def _remarks(check: Check) -> list[str]:
    return [*(setback.text for setback in check.setbacks), *check.notes]


def _fenced(text: str) -> str:
    fence = "`" * (1 + max(map(len, ["``", *re.findall(r"`+", text)])))
    return f"{fence}text\n{text}\n{fence}"


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def _printable(text: str) -> str:
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text)
