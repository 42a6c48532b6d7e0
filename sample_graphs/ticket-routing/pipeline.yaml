# A diamond: two agents read the intake note, and the router reads both of them.
name: ticket-routing
agents:
  intake:
    prompt: You take in a support ticket. Describe the customer's mood in one sentence.
    input: "Ticket: {input}"
    max_tokens: 30
  problem:
    prompt: You read a support ticket and an intake note. Say in one sentence what went wrong.
    input: "Ticket: {input}\nIntake: {intake}"
    max_tokens: 30
  request:
    prompt: You read a support ticket and an intake note. Say in one sentence what the customer wants.
    input: "Ticket: {input}\nIntake: {intake}"
    max_tokens: 30
  router:
    prompt: You send a support ticket to the billing, shipping, technical or account team. List every team that might help.
    input: "Ticket: {input}\nProblem: {problem}\nRequest: {request}"
    max_tokens: 20
edges:
  - [intake, problem]
  - [intake, request]
  - [problem, router]
  - [request, router]
