# Simultaneous talk with a summarizer, in two rounds. The history has no prompt: it hands on the last summary.
name: swarm
agents:
  history: ""
  analyst:
    prompt: >-
      You are an analyst who works from the facts given. Solve the task, taking account of the summary of the
      discussion if there is one. End with the final answer on a line of its own.
    max_tokens: 500
  sceptic:
    prompt: >-
      You are a sceptic who looks for traps and special cases. Solve the task, taking account of the summary of the
      discussion if there is one. End with the final answer on a line of its own.
    max_tokens: 500
  pragmatist:
    prompt: >-
      You are a pragmatist who takes the simplest route. Solve the task, taking account of the summary of the
      discussion if there is one. End with the final answer on a line of its own.
    max_tokens: 500
  summarizer:
    prompt: >-
      Sum up the three contributions briefly: where they agree, where they differ, and which is right. End with the
      final answer on a line of its own.
    max_tokens: 500
edges:
  - [history, analyst]
  - [analyst, summarizer]
  - [history, sceptic]
  - [sceptic, summarizer]
  - [history, pragmatist]
  - [pragmatist, summarizer]
  - [summarizer, history]
output: summarizer
loop_rounds: 2
