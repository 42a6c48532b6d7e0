# The prompts are model-written.
name: freetext
agents:
  finder:
    prompt: >-
      You help to answer reading questions. You get a passage from an encyclopedia and a question about it. Read the
      passage with care, and write down briefly what it says about the question. Use only the passage, and nothing
      that you know from elsewhere.
    input: "Passage: {passage}\nQuestion: {question}"
    max_tokens: 22
  answerer:
    prompt: >-
      You answer reading questions for a quiz. You get a question, and the notes of a colleague who has read the
      passage that it is about. Give a clear and accurate answer to the question. Rely on the notes, and do not add
      facts of your own.
    input: "Notes: {finder}\nQuestion: {question}"
    max_tokens: 12
edges:
  - [finder, answerer]
