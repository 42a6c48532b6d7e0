# ReAct, then an agent that reviews its work.
name: chain
agents:
  react:
    prompt: >-
      Solve the task by thinking and acting in turn. Write a short thought, then act by writing one Python program in a
      fenced block that prints what you need. If you are shown what your program printed, write no more code unless it
      failed. End with the final answer on a line of its own.
    runs_code: true
    max_tokens: 500
  reflect:
    prompt: >-
      Review the attempt at the task. Look for a mistake in its reading of the task, its reasoning or its result.
      Correct it if there is one, and otherwise keep its answer. End with the final answer on a line of its own.
    max_tokens: 500
edges:
  - [react, react]
  - [react, reflect]
loop_rounds: 2
