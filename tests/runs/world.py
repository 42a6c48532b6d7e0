"""A small pipeline, its rows, and a scripted model that is right only when the labeller is asked for one word."""

from dataclasses import replace

from mapro_core.data.splits import split
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.search.task import Options

BETTER = "You label the review. Answer in one word."
PIPELINE = f"""\
# A comment that an export keeps.
name: moods
agents:
  reader: You read the review.
  labeller:
    prompt: You label the review.
    candidates: [{BETTER}]
edges:
  - [reader, labeller]
"""


def records(count=48, first=0):
    return [
        {"input": f"Film {n} was {'good' if n % 2 else 'bad'}.", "target": "positive" if n % 2 else "negative"}
        for n in range(first, first + count)
    ]


def as_csv(rows):
    return "input,target\n" + "".join(f"{row['input']},{row['target']}\n" for row in rows)


def write_files(folder, count=48):
    (folder / "moods.yaml").write_text(PIPELINE, encoding="utf-8")
    (folder / "moods.csv").write_text(as_csv(records(count)), encoding="utf-8")
    return folder / "moods.yaml", folder / "moods.csv"


def answer(system, user):
    if system == BETTER:
        return "positive" if "good" in user else "negative"
    return "Noted."


def script(call):
    return answer(call.system, call.user)


def practice(max_calls=250, rounds=2, **options):
    chain = sample("review-verdict")
    setup = Setup(chain.source, "label", Models(Model("practice")), Options(rounds=rounds), max_calls)
    return replace(setup, **options), split(chain.rows)
