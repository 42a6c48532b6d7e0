# Model-written candidates for a two-parent graph.
name: antonyms
agents:
  definer:
    prompt: You explain a word.
    input: "Word: {input}"
    max_tokens: 10
    candidates:
      - Give one synonym of the word. Reply with one word.
      - Say in a few words what the opposite of the word would mean.
  guesser:
    prompt: You think about opposites.
    input: "Word: {input}"
    max_tokens: 10
    candidates:
      - Give the antonym of the word. Reply with one word.
      - "Complete the sentence 'The opposite of the word is'."
  chooser:
    prompt: You give the opposite of a word.
    input: "Notes: {definer}\nGuess: {guesser}\nWhat is the opposite of {input}?"
    max_tokens: 10
    candidates:
      - You give the opposite of a word. Reply with one word and nothing else.
      - "You are a dictionary of antonyms. For 'hot' you reply 'cold'. For 'happy' you reply 'unhappy'."
      - Check the guess, and explain which word is the opposite.
edges:
  - [definer, chooser]
  - [guesser, chooser]
