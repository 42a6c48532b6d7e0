title: Scam messages (fan-in)
about: Three screeners report to one agent, which calls a text message a scam or genuine. 120 model-written messages.
metric: label
practice: true
