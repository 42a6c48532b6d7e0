# A chain: each agent reads the review and what the agent before it wrote.
name: review-verdict
goal: Tell whether the reviewer liked the film, with one label, positive or negative.
agents:
  reader:
    prompt: You read a film review. Say in one sentence what it is about.
    input: "Review: {input}"
    max_tokens: 30
  critic:
    prompt: You weigh a film review and a reader's notes on it. Give your view of the film in one sentence.
    input: "Review: {input}\nNotes: {reader}"
    max_tokens: 30
  labeller:
    prompt: You decide whether a film review is positive or negative. Explain both sides.
    input: "Review: {input}\nCritic: {critic}"
    max_tokens: 16
edges:
  - [reader, critic]
  - [critic, labeller]
