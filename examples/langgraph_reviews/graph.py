"""A LangGraph graph whose prompts MAPRO optimizes. The referee runs only when the reader names no single verdict."""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    review: str
    turns: Annotated[list[tuple[str, str, str]], operator.add]


def build(ask):
    """`ask(agent, text)` returns an agent's reply. In production it would call your own model."""

    def reader(state):
        return {"turns": [("reader", state["review"], ask("reader", state["review"]))]}

    def referee(state):
        text = f"Review: {state['review']}\nReader: {state['turns'][-1][2]}"
        return {"turns": [("referee", text, ask("referee", text))]}

    def after_reader(state):
        said = state["turns"][-1][2].lower()
        return END if ("positive" in said) != ("negative" in said) else "referee"

    graph = StateGraph(State)
    graph.add_node("reader", reader)
    graph.add_node("referee", referee)
    graph.add_edge(START, "reader")
    graph.add_conditional_edges("reader", after_reader, ["referee", END])
    graph.add_edge("referee", END)
    return graph.compile()


def run(prompts, inputs, client):
    """What MAPRO calls for each row. `client.ask` sends an agent's candidate prompt as the system message."""
    (review,) = inputs.values()
    return build(client.ask).invoke({"review": review, "turns": []})["turns"]
