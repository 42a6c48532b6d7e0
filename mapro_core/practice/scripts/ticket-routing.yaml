sample: ticket-routing
labels: [billing, shipping, technical, account]
edges: [[intake, problem], [intake, request], [problem, router], [request, router]]
parts:
  intake:
    says: "The facts point to a {right} matter: '{quote}'"
    habits:
      - share: 0.22
        caused_by: mood|emotion
        cured_by: \bfacts?\b|what happened
        says: "The customer sounds fed up, as people do over {wrong} matters."
        blame: It described the customer's mood and left out the facts.
        fixes:
          - Summarize the facts of the ticket in one sentence.
          - Say what happened, in plain words.
  problem:
    says: "The root of the trouble is on the {right} side."
    misled: "Going by the intake note, the trouble is on the {wrong} side."
    habits:
      - share: 0.18
        cured_by: \b(root|main|underlying|real)\b|\bcause
        says: "The first thing mentioned has to do with {wrong}."
        blame: It reported the first thing mentioned instead of the main problem.
        fixes:
          - Name the main problem, and skip side remarks.
          - Look for the underlying cause.
  request:
    says: "The customer asks for help that {right} staff can give."
    misled: "From the intake note, the customer needs {wrong} staff."
    habits:
      - share: 0.15
        cured_by: (not|n't|never|avoid).*(guess|invent|assum)|explicit|actually|stated
        says: "My guess is that they would also like a word with {wrong} staff."
        blame: It guessed at a wish that the customer never stated.
        fixes:
          - Do not guess at wishes that the ticket leaves unsaid.
          - Report only what is explicitly asked for.
  router:
    says: "{right}"
    misled: "Following the notes: {wrong}"
    slips: "A hard one, but I would say {wrong}."
    habits:
      - share: 0.3
        caused_by: (every|all( the)?) teams?
        cured_by: (one|single) (word|team|label)|\bonly\b|nothing else
        says: "Teams that might help: {wrong}, {right}."
        blame: It listed several teams where one was wanted.
        fixes:
          - Name exactly one team.
          - Reply with the best team's name and nothing else.
