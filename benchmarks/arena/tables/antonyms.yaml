# Model-written candidates for a two-parent graph.
name: antonyms
agents:
  definer:
    prompt: You explain a word.
    input: "Word: {input}"
    max_tokens: 5
    candidates:
      - Give one synonym. Reply with one word.
  guesser:
    prompt: You think about opposites.
    input: "Word: {input}"
    max_tokens: 5
    candidates:
      - Give the antonym. Reply with one word.
      - Add un- or in- to the word.
  chooser:
    prompt: You give the opposite of a word.
    input: "{definer}\n{guesser}\nOpposite of {input}:"
    max_tokens: 5
    candidates:
      - Reply with one word only.
      - "hot: cold. big: small. happy: sad."
edges:
  - [definer, chooser]
  - [guesser, chooser]
