# One agent that reasons before it answers.
name: cot
agents:
  solver:
    prompt: >-
      Solve the task. Think step by step, and write each step down. End with the final answer on a line of its own.
    max_tokens: 500
