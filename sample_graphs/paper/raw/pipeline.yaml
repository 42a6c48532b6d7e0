# One agent, with no method prescribed.
name: raw
agents:
  solver:
    prompt: >-
      Solve the task. End with the final answer on a line of its own.
    max_tokens: 500
