# A fan-in: three screeners work side by side, and one agent weighs their findings.
name: scam-screening
goal: Catch every scam without raising an alarm over a genuine message.
agents:
  pressure:
    prompt: You screen a text message. Say in one sentence whether it sounds urgent.
    input: "Message: {input}"
    max_tokens: 24
  demands:
    prompt: You screen a text message. Say in one sentence what it asks for.
    input: "Message: {input}"
    max_tokens: 24
  sender:
    prompt: You screen a text message. Say in one sentence who sent it. Trust the name it gives.
    input: "Message: {input}"
    max_tokens: 24
  verdict:
    prompt: You decide whether a text message is a scam or genuine.
    input: "Message: {input}\nPressure: {pressure}\nDemands: {demands}\nSender: {sender}"
    max_tokens: 16
edges:
  - [pressure, verdict]
  - [demands, verdict]
  - [sender, verdict]
