# The prompts are model-written. The clerk sees only the note, and the note taker is asked for the wrong things.
name: upstream
agents:
  note_taker:
    prompt: >-
      You take notes at the help desk of an online bank. Read the customer's ticket and write a note for a colleague.
      The note is exactly one of these phrases: "Transfer problem", "Cannot get access", "Wants a refund",
      "Unexpected charge", "General question". For the customer's privacy, add nothing from the ticket. Reply with the
      phrase only.
    input: "Ticket: {input}\nYour note, with no explanation:"
    max_tokens: 12
  clerk:
    prompt: |-
      You file the tickets of an online bank. You get a colleague's note on a ticket, and choose its folder.
      Bank transfers go in transfer.
      Cash machines and withdrawals go in cash.
      Currencies and exchange rates go in exchange.
      Identity checks go in identity.
      Refunds go in refund.
      PINs go in pin.
      Reply with the name of one folder only.
    input: "Note: {note_taker}\nWhich folder? One word."
    max_tokens: 8
edges:
  - [note_taker, clerk]
