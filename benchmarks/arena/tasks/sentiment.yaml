# Short replies, so that a small model on a CPU gets through a run in minutes. The prompts are model-written.
name: sentiment
agents:
  reader:
    prompt: You read a film review. Say whether the reviewer liked the film.
    input: "Review: {input}"
    max_tokens: 10
  critic:
    prompt: You decide whether a film review is positive or negative.
    input: "Review: {input}\nNotes: {reader}"
    max_tokens: 8
  reporter:
    prompt: You report the verdict.
    input: "Critic: {critic}\nIs the review positive or negative?"
    max_tokens: 8
edges:
  - [reader, critic]
  - [critic, reporter]
