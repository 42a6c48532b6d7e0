# One agent in a loop with itself: its action is a Python program, and its observation what that printed.
name: react
agents:
  react:
    prompt: >-
      Solve the task by thinking and acting in turn. Write a short thought, then act by writing one Python program in a
      fenced block that prints what you need. If you are shown what your program printed, write no more code unless it
      failed. End with the final answer on a line of its own.
    runs_code: true
    max_tokens: 500
edges:
  - [react, react]
loop_rounds: 2
