"""Answer a question on one sentence, in free text, scored by the overlap of words.

The questions are the English part of XQuAD (Artetxe, Ruder and Yogatama 2020; SQuAD, Rajpurkar et al. 2016;
CC BY-SA 4.0). No article has questions both in the held-out rows and in the others.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.arena.task import Task
from benchmarks.arena.tasks.sources import HELD_OUT_ROWS, TRAINING_AND_VALIDATION_ROWS, document, shuffled
from mapro_core.data.rows import Row, make_row

GOAL = "Answer each question as the quiz's answer key does."

HELD_OUT_ARTICLES = 13
PASSAGE_WORDS = range(8, 27)
MOST_QUESTION_WORDS = 14
MOST_ANSWER_WORDS = 4
_SENTENCE = re.compile(r".+?(?:(?<=[a-z0-9)]{2})\.(?= [A-Z])|$)", re.DOTALL)


def load(data: Path) -> Task:
    articles = shuffled(json.loads((data / "squad_xquad_en" / "xquad.en.json").read_text(encoding="utf-8"))["data"])
    held_out = shuffled(list(_rows(articles[:HELD_OUT_ARTICLES])))[:HELD_OUT_ROWS]
    rows = shuffled(list(_rows(articles[HELD_OUT_ARTICLES:])))[:TRAINING_AND_VALIDATION_ROWS]
    return Task("freetext", GOAL, document("freetext"), "f1", "smol:1.7b", rows, held_out)


def _rows(articles: Sequence[dict[str, Any]]) -> Iterator[Row]:
    for paragraph in (paragraph for article in articles for paragraph in article["paragraphs"]):
        for asked in paragraph["qas"]:
            question, answer = asked["question"].strip(), asked["answers"][0]
            sentences = _SENTENCE.finditer(paragraph["context"])
            passage = next(found[0].strip() for found in sentences if found.end() > answer["answer_start"])
            if (
                answer["text"] in passage
                and len(passage.split()) in PASSAGE_WORDS
                and len(question.split()) <= MOST_QUESTION_WORDS
                and len(answer["text"].split()) <= MOST_ANSWER_WORDS
            ):
                yield make_row({"passage": passage, "question": question}, answer["text"])
