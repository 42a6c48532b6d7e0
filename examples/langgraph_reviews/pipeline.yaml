# The agents of graph.py and their starting prompts. The hand-off tells MAPRO who can blame whom.
name: langgraph-reviews
agents:
  reader:
    prompt: Say what this film review thinks of the film.
    max_tokens: 30
  referee:
    prompt: A reader could not decide on a film review. Say whether it is positive or negative.
    max_tokens: 16
edges:
  - [reader, referee]
