import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapro_core.data.rows import ChatTurn, make_row
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.routes import branch_shares
from mapro_core.models.calls import Message, Reply
from tests.execution.scripted import ROWS, ScriptedClient, pipeline_of

DESKS = """
agents: {router: R., billing: B., tech: T., other: O.}
edges:
  - {from: router, to: billing, when: billing}
  - {from: router, to: tech, when: tech support}
  - {from: router, to: other, when: otherwise}
"""
LOOP = """
agents: {plan: P., writer: W., critic: C., publisher: U.}
loop_rounds: 3
edges:
  - [plan, writer]
  - [writer, critic]
  - [writer, publisher]
  - {from: critic, to: writer, when: revise}
  - {from: critic, to: publisher, when: approve}
"""


def executor_of(text, **replies):
    """An agent's reply may be a list, with one for each round. The others say "positive"."""

    def script(request):
        reply = replies.get(request.agent, "positive")
        return reply[request.draw] if isinstance(reply, list) else reply

    pipeline, client = pipeline_of(text), ScriptedClient(script)
    return pipeline, PipelineExecutor(pipeline, make_metric("label", ROWS), client), client.requests


def play(text, row=ROWS[0], **replies):
    pipeline, executor, requests = executor_of(text, **replies)
    rollout = executor.rollout(pipeline.prompts, row)
    assert len(requests) == len(rollout.turns) <= executor.rollout_calls
    return rollout, requests


@pytest.mark.parametrize(
    ("reply", "desk"),
    [("billing", "billing"), ("**Tech support**.", "tech"), ("No idea", "other"), ("billing or tech support", "other")],
)
def test_only_the_agents_on_the_path_run_and_the_last_is_scored(reply, desk):
    rollout, _ = play(DESKS, router=reply)
    assert (rollout.path, rollout.handoffs, rollout.score) == (("router", desk), (("router", desk),), 1)


def test_a_reply_that_meets_no_condition_fails_the_row_even_if_it_holds_the_answer():
    rollout, _ = play(DESKS.replace("otherwise", "rest"), router="positive")
    assert (rollout.path, rollout.score, rollout.error) == (("router",), 0, None)
    assert "agent router matches no condition" in rollout.feedback and "billing, tech support, rest" in rollout.feedback


@pytest.mark.parametrize(
    ("reply", "desk"),
    [
        ('{"desk": "Billing", "why": "not tech"}', "billing"),
        ('```json\n{"desk": "x", "flags": {"bug": true}}\n```', "tech"),
        ('{"desk": "billing later", "why": "billing"}', "other"),
        ("billing", "other"),
    ],
)
def test_a_condition_on_a_field_reads_that_field_alone(reply, desk):
    text = DESKS.replace("when: billing", "when: {field: desk, is: billing}")
    rollout, _ = play(text.replace("tech support", "{field: flags.bug, is: true}"), router=reply)
    assert rollout.path == ("router", desk)


def test_an_agent_that_feeds_every_branch_starts_none_and_a_join_reads_only_what_ran():
    text = DESKS.replace("O.}", "O., facts: F., end: E.}") + "".join(
        f"  - [facts, {desk}]\n  - [{desk}, end]\n" for desk in ("billing", "tech", "other")
    )
    rollout, requests = play(text, router="billing", facts="a fact", billing="paid")
    assert set(rollout.path) == {"router", "facts", "billing", "end"}
    assert "a fact" in rollout.turn("billing").input and requests[-1].user == "a fine film\n\nbilling:\npaid"


@pytest.mark.parametrize(("reply", "path"), [("easy", ("router", "end")), ("hard", ("router", "expert", "end"))])
def test_a_branch_may_be_a_way_round_to_the_same_agent(reply, path):
    text = "agents: {router: R., expert: X., end: E.}\nedges:\n- [expert, end]\n"
    text += "- {from: router, to: end, when: easy}\n- {from: router, to: expert, when: hard}"
    assert play(text, router=reply)[0].path == path


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_a_loop_ends_on_its_condition_and_hands_on_the_latest_draft(rounds):
    drafts = ["first", "second", "third"]
    rollout, requests = play(LOOP, writer=drafts, critic=["revise"] * (rounds - 1) + ["approve"])
    assert [turn.agent for turn in rollout.turns] == ["plan", *["writer", "critic"] * rounds, "publisher"]
    assert f"writer:\n{drafts[rounds - 1]}" in requests[-1].user and rollout.score == 1


def test_a_loop_whose_only_condition_sends_work_back_ends_when_that_is_not_met():
    text = LOOP.replace("{from: critic, to: publisher, when: approve}", "[critic, publisher]")
    rollout, _ = play(text, critic=["revise", "Fine now."])
    assert (rollout.score, len(rollout.turns)) == (1, 6)


def test_a_loop_that_never_meets_its_condition_fails_the_row():
    rollout, _ = play(LOOP, critic="revise: not positive enough")
    assert (rollout.score, len(rollout.turns)) == (0, 7) and "had not ended after 3 rounds" in rollout.feedback


@pytest.mark.parametrize("verdicts", [["revise", "approve"], ["revise"] * 3])
def test_an_output_inside_a_loop_is_scored_by_its_last_turn(verdicts):
    text = "agents: {writer: W., critic: C.}\noutput: writer\nloop_rounds: 3\nedges:\n- [writer, critic]\n"
    text += "- {from: critic, to: writer, when: revise}\n- {from: critic, to: __end__, when: approve}"
    rollout, _ = play(text, writer=["negative", "positive", "positive"], critic=verdicts)
    assert (rollout.score, len(rollout.turns)) == (1, 2 * len(verdicts))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.booleans()), min_size=5, max_size=5))
def test_where_every_agent_routes_the_rollout_is_the_walk_that_the_replies_choose(choices):
    ways = [(min(5, n + 1 + left), min(5, n + 1 + right), goes) for n, (left, right, goes) in enumerate(choices)]
    text = "agents: {a0: A., a1: A., a2: A., a3: A., a4: A., a5: A.}\nedges:\n"
    for n, (left, right, _) in enumerate(ways):
        text += f"- {{from: a{n}, to: a{left}, when: left}}\n- {{from: a{n}, to: a{right}, when: right}}\n"
        text += f"- {{from: a{n}, to: a{n + 1}, when: never}}\n"
    walk = [0]
    while walk[-1] < 5:
        left, right, goes_left = ways[walk[-1]]
        walk.append(left if goes_left else right)
    rollout, _ = play(text, **{f"a{n}": "left" if way[2] else "right" for n, way in enumerate(ways)})
    assert rollout.path == tuple(f"a{n}" for n in walk)


def test_a_probe_of_an_agent_off_the_path_calls_nothing_below_the_router():
    pipeline, executor, requests = executor_of(DESKS, router="billing")
    assert executor.probe(pipeline.prompts, ROWS[0], "tech") is None
    assert ([request.agent for request in requests], executor.rollout_calls) == (["router"], 2)


def test_each_branch_has_its_share_of_the_rows():
    rollouts = [play(DESKS, router=reply)[0] for reply in ("billing", "billing", "billing", "hm")]
    assert list(branch_shares(pipeline_of(DESKS), rollouts).values()) == [0.75, 0, 0.25]


def test_a_conversation_is_sent_as_turns_or_as_text_where_the_agent_has_its_own_input():
    row = make_row({"input": "And now?"}, "positive", [ChatTurn("user", "Hi"), ChatTurn("assistant", "Hello")])
    text = "agents: {start: '', a: A., b: B., c: {prompt: C., input: 'Chat: {input}'}}\n"
    _, (a, b, c) = play_all(text + "edges: [[start, a], [a, b], [b, c]]", row)
    assert a.messages == (Message("user", "Hi"), Message("assistant", "Hello"), Message("user", "And now?"))
    assert (b.earlier, b.user) == (a.earlier, "And now?\n\na:\npositive")
    assert c.messages == (Message("user", "Chat: user: Hi\nassistant: Hello\nuser: And now?"),)


def play_all(text, row):
    pipeline, executor, requests = executor_of(text)
    return executor.rollout(pipeline.prompts, row), requests


def test_effort_is_sent_and_thinking_is_kept_but_neither_routes_nor_is_handed_on():
    text = DESKS.replace("R.", "{prompt: R., effort: low}")
    rollout, requests = play(text, router=Reply("billing", thinking="Is it tech support?"))
    assert [request.effort for request in requests] == ["low", None]
    assert rollout.turns[0].thinking == "Is it tech support?" and requests[1].user.endswith("router:\nbilling")
