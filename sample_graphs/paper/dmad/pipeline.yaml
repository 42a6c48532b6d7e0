# Three debaters, each with its own method, speak twice. The forum has no prompt: it shows them the last round.
name: dmad
agents:
  forum: ""
  chain_of_thought:
    prompt: >-
      Solve the task by reasoning step by step. If you are shown other solutions, check yours against them. End with
      the final answer on a line of its own.
    max_tokens: 500
  step_back:
    prompt: >-
      First step back and state the principles behind the task, then apply them to solve it. If you are shown other
      solutions, check yours against them. End with the final answer on a line of its own.
    max_tokens: 500
  program_of_thought:
    prompt: >-
      Solve the task by writing one Python program in a fenced block that prints the result. If you are shown other
      solutions, check yours against them.
    runs_code: true
    max_tokens: 500
  judge:
    prompt: >-
      Three debaters have solved the task. Weigh their solutions and settle on the best supported one. End with the
      final answer on a line of its own.
    max_tokens: 500
edges:
  - [forum, chain_of_thought]
  - [chain_of_thought, forum]
  - [chain_of_thought, judge]
  - [forum, step_back]
  - [step_back, forum]
  - [step_back, judge]
  - [forum, program_of_thought]
  - [program_of_thought, forum]
  - [program_of_thought, judge]
loop_rounds: 2
