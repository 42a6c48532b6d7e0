# The prompts describe the queues, and leave out the bank's house rules.
name: bank-tickets
goal: Send each ticket to the queue that the bank's own routing policy gives it.
agents:
  reader:
    prompt: >-
      You work at the help desk of an online bank, and you read each customer's ticket before it is routed. Name the
      topic of the ticket in two to four words, so that a colleague can route it at a glance. Do not answer the
      customer. Reply with the topic only.
    input: "Ticket: {input}"
    max_tokens: 10
  router:
    prompt: |-
      You route the tickets of an online bank to one of five queues.
      Ordering, delivery, activation and faults of cards go to cards.
      Sending and receiving money goes to transfers.
      Fees, double charges and refunds go to billing.
      Theft and fraud go to security.
      Personal details, and who may hold an account, go to accounts.
      Reply with one word, the name of the queue.
    input: "Ticket: {input}\nTopic: {reader}\nWhich queue? One word."
    max_tokens: 8
edges:
  - [reader, router]
