"""What the name of a log's column, or of a trace's score, says that it holds."""

import re
from typing import Literal

from mapro_core.data.cells.nested import leaf
from mapro_core.data.column_names import TARGET_NAMES, column_key, ordered_words, says_right, words_of

Meaning = Literal["praise", "label", "defect", "negated defect", "bookkeeping", "unknown"]
"""Under a name of praise, yes or a high number is good. Under the name of a defect, it is bad."""

_MODEL_WORDS = frozenset(
    {"output", "outputs", "response", "completion", "reply", "prediction", "predicted", "generation", "generated"}
    | {"assistant", "actual"}
)
_OUTPUT_WORDS = _MODEL_WORDS | {"answer", "result"}
_GRADER_WORDS = frozenset({"user", "customer", "human", "expert", "reviewer", "annotator", "judge", "llm"})
_BOOKKEEPING_WORDS = frozenset({"id", "count", "time", "at"})

_YES_OR_NO_WORDS = frozenset(
    {"thumb", "thumbs", "vote", "reaction", "liked", "helpful", "correct", "accepted", "approved", "passed", "pass"}
    | {"good", "success", "valid", "satisfied"}
)
_STAR_WORDS = frozenset({"rating", "stars", "csat"})
_SCALE_WORDS = _STAR_WORDS | frozenset(
    {"feedback", "rated", "score", "scores", "correctness", "quality", "grade", "reward", "accuracy", "helpfulness"}
    | {"verdict", "evaluation", "satisfaction"}
)
_PRAISE_WORDS = _YES_OR_NO_WORDS | _SCALE_WORDS
_HARMLESS_WORDS = (_OUTPUT_WORDS | _GRADER_WORDS) | frozenset(  # Beside a word of praise, none changes its meaning.
    {"is", "was", "up", "positive", "eval", "overall", "final", "star", "label", "status", "task", "relevance"}
    | {"faithfulness", "groundedness"}
)

_BAD_WORDS = frozenset(
    {"down", "downvote", "downvoted", "dislike", "disliked", "flagged", "bad", "wrong", "incorrect", "rejected"}
    | {"unhelpful", "failed"}
)
_DEFECT_WORDS = _BAD_WORDS | frozenset(
    {"error", "invalid", "hallucination", "hallucinated", "toxic", "toxicity", "harmful", "corrected", "edited"}
)
_NEGATIONS = frozenset({"not", "no", "non"})
_REVERSING_WORDS = _NEGATIONS | frozenset(  # Beside a word of praise, each makes the high value the bad one.
    {"negative", "low", "poor", "risk", "bias", "refusal", "complaint", "frustration", "dissatisfaction", "unsatisfied"}
    | {"inaccuracy", "jailbreak"}
)

_REVIEW_WORDS = frozenset(
    {"review", "judgement", "judgment", "assessment", "approval", "eval", "qa", "mark", "correction"}
)
_VALUE_WORDS = frozenset({"value", "label", "result", "status", "outcome", "letter", "text"})
_FOREIGN_MARK_NAMES = frozenset(
    {"bewertung", "urteil", "beoordeling", "évaluation", "evaluación", "valoración", "calificación", "avaliação"}
    | {"valutazione", "ocena", "оценка", "評価", "评价", "评分", "평가"}
)
_ANSWER_MARK_WORDS = frozenset(
    {"thumb", "thumbs", "feedback", "correct", "correctness", "incorrect", "wrong", "grade", "verdict", "evaluation"}
    | {"hallucination", "hallucinated"}
)

_VERDICT_NAME = re.compile(r"(?:user|customer|human|is)?(?:feedback|thumbs?|reaction|vote|rating|correct|verdict)")
_CORRECTION_WORDS = frozenset({"correction", "corrections", "corrected", "edited"})
_TEXT_WORDS = _OUTPUT_WORDS | {"text", "label"}
_OUTPUT_NAMES = TARGET_NAMES | {"reply", "prediction", "recordedoutput", "modeloutput", "actualoutput", "modelresponse"}


def is_output(column: str) -> bool:
    """Whether the name suits what a model wrote, rather than what it should have."""
    words = words_of(column)
    return bool(words & _OUTPUT_WORDS) and not says_right(column) and not words & _CORRECTION_WORDS


def is_models_output(column: str) -> bool:
    """As `response` is. A column named `answer` is more often a person's."""
    return is_output(column) and not says_right(leaf(column)) and bool(words_of(leaf(column)) & _MODEL_WORDS)


def is_logged_output(column: str) -> bool:
    """Whether a column that is not the target holds the output's text, and not a fact about it, such as its length."""
    key = column_key(leaf(column))
    return key in _OUTPUT_NAMES and is_output(leaf(column)) and key != "outputs"


def is_correction(column: str) -> bool:
    """As `corrected_answer` is. A column named `edited` says only that there was one."""
    words = [word for word in ordered_words(leaf(column)) if word not in _GRADER_WORDS | {"feedback", "suggested"}]
    has_text = bool(words) and words[-1] not in ("corrected", "edited")
    return has_text and len(set(words) - _TEXT_WORDS) == 1 and not _CORRECTION_WORDS.isdisjoint(words)


def holds_bad_outputs(column: str) -> bool:
    """As `rejected` does in a file of preferences."""
    words = words_of(column)
    return words == {"rejected"} or bool(words & _BAD_WORDS and words & _OUTPUT_WORDS and "is" not in words)


def meaning_of(name: str) -> Meaning:
    words = words_of(name)
    if words & _BOOKKEEPING_WORDS:
        return "bookkeeping"
    if words & _DEFECT_WORDS:
        return "negated defect" if words & _NEGATIONS else "defect"
    if words & _PRAISE_WORDS and words & _REVERSING_WORDS:
        return "defect"
    holds_right_answers = "correct" in words and len(words) > 1 and says_right(name)
    if words & _PRAISE_WORDS and not holds_right_answers:
        return "praise"
    return "label" if column_key(leaf(name)) in ("label", "status") else "unknown"


def is_mark_name(name: str) -> bool:
    """Whether the name alone shows a column of marks. Its last word decides: `qa_grade` does, `grade_level` not."""
    if column_key(leaf(name)) in _FOREIGN_MARK_NAMES:
        return True
    words = [word for word in ordered_words(name) if word not in _VALUE_WORDS | _GRADER_WORDS]
    is_mark_word = bool(words) and words[-1] in _PRAISE_WORDS | _DEFECT_WORDS | _REVIEW_WORDS
    return is_mark_word and not holds_bad_outputs(name) and meaning_of(name) != "bookkeeping"


def marks_an_answer(name: str) -> bool:
    """As `is_correct` does. A `rating` may as well be of the product that a review is about."""
    return is_mark_name(name) and bool(words_of(name) & _ANSWER_MARK_WORDS)


def is_verdict_name(name: str) -> bool:
    """Whether this is where users say, perhaps in their own words, what they made of an output."""
    return bool(_VERDICT_NAME.fullmatch(column_key(leaf(name))))


def is_plain_praise(name: str) -> bool:
    """Whether every word of the name says that high is good. In `perplexity_score`, one does not."""
    return words_of(name) <= _PRAISE_WORDS | _HARMLESS_WORDS


def is_yes_or_no(name: str) -> bool:
    """As `passed` is, under which 1 means yes. Under `score`, it may be the worst of 1 to 5."""
    words = words_of(name)
    return bool(words & _YES_OR_NO_WORDS) and not words & (_SCALE_WORDS - {"feedback"})


def counts_stars(name: str) -> bool:
    return bool(words_of(name) & _STAR_WORDS)
