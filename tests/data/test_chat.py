import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.data.identity import identity, unseen
from mapro_core.data.read import read_table
from mapro_core.data.rows import ChatTurn, make_row, row_from_json, row_to_json
from mapro_core.data.splits import split
from mapro_core.errors import InputError
from tests.data.reading import chat, rows_of, seen

SAID = ("My card is lost.", "Shall I block it?", "Yes, please.", "It is blocked.")
EARLIER = (ChatTurn("user", SAID[0]), ChatTurn("assistant", SAID[1]))
SYSTEM = {"role": "system", "content": "You work for a bank."}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "block"}}]}
SHAREGPT = chat(*SAID, roles=("human", "gpt"))


def as_csv(**cells):
    text = io.StringIO()
    csv.writer(text).writerows([cells.keys(), cells.values()])
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [{"messages": [SYSTEM, *chat(*SAID)]}]),
        ("a.jsonl", [{"id": 7, "log": chat(*SAID)}]),
        ("a.jsonl", [chat(*SAID)]),
        ("a.json", json.dumps({"messages": chat(*SAID), "tools": [{"name": "block"}]})),
        ("a.jsonl", [{"input": chat(*SAID[:3]), "ideal": SAID[3]}]),
        ("a.jsonl", [{"messages": chat(*SAID), "answer": SAID[3]}]),
        ("a.jsonl", [{"prompt": chat(*SAID[:3]), "completion": chat(*SAID)[3:]}]),
        ("a.jsonl", [{"prompt": chat(*SAID[:3]), "chosen": chat(*SAID), "rejected": chat(*SAID[:3], "No.")}]),
        ("a.jsonl", [{"conversations": [{"from": m["role"], "value": m["content"]} for m in SHAREGPT]}]),
        ("a.jsonl", [{"messages": chat(*([{"type": "text", "text": text}] for text in SAID))}]),
        ("a.jsonl", [{"contents": [{"role": m["role"], "parts": [{"text": m["content"]}]} for m in chat(*SAID)]}]),
        ("a.jsonl", [{"messages": [*chat(*SAID[:3]), CALL, {"role": "tool", "content": "ok"}, chat(*SAID)[3]]}]),
        ("a.jsonl", [{"inputs": {"messages": chat(*SAID[:3])}, "outputs": {"message": chat(*SAID)[3]}}]),
        ("a.jsonl", [{"request": {"model": "m", "messages": chat(*SAID)}}]),
        ("a.jsonl", [{"messages": [{"type": m["role"], "data": {"content": m["content"]}} for m in chat(*SAID)]}]),
        ("a.jsonl", [{"chat_history": chat(*SAID[:2]), "question": SAID[2], "answer": SAID[3]}]),
        ("a.jsonl", [{"chat_history": chat(*SAID), "question": SAID[2], "answer": SAID[3]}]),
        ("a.jsonl", [{"history": [SAID[:2]], "instruction": SAID[2], "output": SAID[3]}]),
        ("a.jsonl", [{"chosen": chat(*SAID), "rejected": chat(*SAID[:3], "No.")}]),
        ("a.jsonl", [{"messages": chat(*SAID[:3]), "response": {"choices": [{"message": chat(*SAID)[3]}]}}]),
        ("a.csv", as_csv(messages=json.dumps(chat(*SAID)))),
        ("a.csv", as_csv(id=1, messages=repr(chat(*SAID)))),
        (
            "a.yaml",
            "- messages:\n" + "".join(f"  - role: {m['role']}\n    content: {m['content']}\n" for m in SHAREGPT),
        ),
    ],
    ids=lambda _: "",
)
def test_a_conversation_gives_its_turns_and_hides_its_last_reply(name, content):
    [row] = rows_of(content, name)
    assert (row.earlier, list(row.inputs.values()), row.target) == (EARLIER, [SAID[2]], SAID[3])


@pytest.mark.parametrize("choice", [{"target": ""}, {"inputs": "messages"}, {"inputs": "x", "target": ""}])
def test_no_choice_of_columns_shows_the_last_reply(choice):
    messages = {"messages": chat(*SAID)}
    [row] = rows_of([{"x": messages} if choice.get("inputs") == "x" else messages], **choice)
    assert row.texts == SAID[:3]


def test_a_conversation_that_ends_with_the_user_needs_no_target():
    assert seen([{"messages": chat(*SAID[:3])}]) == [({"input": SAID[2]}, None)]


def test_a_shared_system_message_is_left_out_and_a_rows_own_is_an_input():
    records = [{"messages": [{"role": "system", "content": text}, *chat("Who?", "Ann")]} for text in ("A", "A", "B")]
    assert seen(records[:2])[0] == ({"input": "Who?"}, "Ann")
    assert "left out" in read_table("a.jsonl", json.dumps(records[0]).encode()).notes[0]
    assert seen(records)[2] == ({"input": "Who?", "system": "B"}, "Ann")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"messages": chat(*SAID), "label": "cards"}, "ends with no user turn"),
        ({"messages": [SYSTEM, chat(*SAID)[1]]}, "has no user turn"),
        ({"messages": [*chat(SAID[0]), CALL]}, "no reply in words"),
        ({"messages": [*chat(SAID[0]), {"role": "judge", "content": "x"}]}, "message 2 has no known role"),
        ({"messages": chat([{"type": "image_url", "image_url": {}}], "A cat.")}, "image"),
        ({"messages": "[{'role': 'user', 'content': 'Hi'}\n {'role': 'assistant', 'content': 'Yes'}]"}, "not valid"),
        ({"messages": [*chat(SAID[0]), {"role": "assistant", "content": "Go away.", "weight": 0}]}, "as bad"),
        ({"messages": chat(*SAID), "feedback": "thumbs_down"}, "as bad"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_conversation_that_cannot_be_a_task_is_refused_with_its_line(record, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        rows_of("\n" + json.dumps(record))


def cut(number, first):
    said = [first, "How can I help?", f"Where is order {number}?", "Which one?", "The last.", "On its way."]
    return [{"messages": chat(*said[:end])} for end in (2, 4, 6)]


@pytest.mark.parametrize("opening", ["Hello, I am customer {}.", "Hello"])
def test_rows_cut_from_one_conversation_stay_in_one_split(opening):
    splits = split(rows_of([record for number in range(40) for record in cut(number, opening.format(number))]))
    parts = [
        {text for row in part for text in row.texts if any(map(str.isdigit, text))}
        for part in (splits.train, splits.validation, splits.test)
    ]
    assert sum(map(len, parts)) == len(set().union(*parts))
    assert min(len(splits.validation), len(splits.test)) >= 18


@given(st.lists(st.integers(1, 4), min_size=12, max_size=20))
def test_rows_with_one_conversation_id_stay_in_one_split(lengths):
    records = [{"thread_id": n, "text": f"{n}.{turn}"} for n, length in enumerate(lengths) for turn in range(length)]
    splits = split(rows_of(records))
    parts = [{row.conversation for row in part} for part in (splits.train, splits.validation, splits.test)]
    assert sum(map(len, parts)) == len(lengths)


def test_a_copy_or_a_later_turn_of_a_used_row_is_not_held_out():
    used = [make_row({"text": "Where is it, please?"}), *rows_of(cut(1, "I am Ann.")[:1])]
    new = make_row({"text": "Why?"})
    offered = [make_row({"q": " where is  It ,please?"}), *rows_of(cut(1, "I am Ann.")[1:]), new, new]
    assert unseen(offered, used) == [new]


def test_earlier_turns_are_part_of_a_row_and_are_stored_with_it():
    plain, later = make_row({"input": "Yes"}), make_row({"input": "Yes"}, "ok", EARLIER, "c1", "line 3")
    assert plain.id != later.id and identity(plain) != identity(later)
    stored = row_from_json(json.loads(json.dumps(row_to_json(later))))
    assert (stored, stored.place) == (later, "line 3")
    assert row_from_json([plain.id, {"input": "Yes"}, None]) == plain
