"""A LangGraph agent that may call a tool before it says which team should get a ticket."""

import sys

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

PROMPT = "You send a support ticket to billing, shipping, technical or account. Reply with the team's name."
OWNERS = {"refund": "billing", "plan": "billing", "damage": "shipping", "device": "technical", "login": "account"}


@tool
def owner_of(topic: str) -> str:
    """Looks up a topic."""
    return OWNERS.get(topic, f"No such topic. The topics are: {', '.join(OWNERS)}.")


def build(**connection):
    model = ChatOpenAI(model="gpt-5-mini", **connection).bind_tools([owner_of])
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke([("system", PROMPT), *state["messages"]])]})
    graph.add_node("tools", ToolNode([owner_of]))
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", tools_condition)
    graph.add_edge("tools", "agent")
    return graph.compile()


def run(prompts, inputs, client):
    graph = build(base_url=client.base_url, api_key="unused")
    return graph.invoke({"messages": client.messages})["messages"][-1].content


if __name__ == "__main__":
    print(build().invoke({"messages": [("user", sys.argv[1])]})["messages"][-1].content)
