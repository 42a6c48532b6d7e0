# Edits that the practice mutator may propose for any agent. A harmful one brings on its habit.
useless:
  - Take your time.
  - Be professional.
  - You have years of experience at this.
  - Write in clear English.
  - This task matters to the team.
  - Stay polite.
  - Work carefully.
  - Keep a calm voice.
harmful:
  - share: 0.25
    caused_by: creativ|imagin|embellish
    says: "Let me picture a version of this that is {wrong} instead."
    blame: It made things up instead of keeping to its input.
    causes: [Be creative., Use your imagination to fill any gaps.]
    fixes: ['Use what the input tells you, and add nothing.', Keep to what the input says.]
  - share: 0.2
    caused_by: first (few )?(words|impression)|skim
    says: "At a glance, this looks {wrong}."
    blame: It skimmed its input and missed the point.
    causes: [Go with your first impression., Skim the input to save time.]
    fixes: [Read the whole input before you answer., Read to the end.]
  - share: 0.3
    caused_by: devil's advocate|argue (the opposite|against)|contrarian
    says: "To argue the other way: {wrong}."
    blame: It argued against the evidence.
    causes: [Play devil's advocate.]
    fixes: [Go where the evidence points., Follow the evidence.]
synonyms:
  You read: Your job is to read
  You weigh: Your job is to weigh
  You decide: Your job is to decide
  You screen: Your job is to screen
  You take in: Your job is to take in
  You send: Your job is to send
  " Say ": " State "
  in one sentence: in a single sentence
