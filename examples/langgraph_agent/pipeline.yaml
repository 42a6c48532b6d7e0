# The prompt and the tool's description are those of agent.py. MAPRO tries others in their place.
name: langgraph-agent
goal: Send each ticket to the one team that can close it.
agents:
  agent:
    prompt: You send a support ticket to billing, shipping, technical or account. Reply with the team's name.
    tools: [owner_of]
tools:
  owner_of:
    description: Looks up a topic.
