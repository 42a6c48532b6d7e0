# The prompts are those of reviews.py, word for word. MAPRO knows each call by the prompt in it.
name: openai-script
goal: Tell whether a review is positive or negative.
agents:
  reader: You read a review of a {kind}. Say in one sentence what its writer thinks.
  labeller: You are given a review and a note on it. Is the review positive or negative?
edges:
  - [reader, labeller]
