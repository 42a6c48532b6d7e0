sample: review-verdict
labels: [positive, negative]
edges: [[reader, critic], [critic, labeller]]
parts:
  reader:
    says: "The reviewer's own opinion is {right}: '{quote}'"
    habits:
      - share: 0.22
        cured_by: opinion|feel|felt|\blike|enjoy|sentiment|attitude|\btone|thinks|(not|n't|never|ignore|skip|leave out).*(plot|story)
        says: "It is about a story that sounds {wrong}: '{quote}'"
        blame: It retold what the film is about and left out the reviewer's opinion.
        fixes:
          - Report the reviewer's opinion, not the plot.
          - State whether the reviewer enjoyed the film.
      - share: 0.1
        cured_by: sarcas|iron(y|ic)|(not|n't|never).*literal
        says: "Taken word for word, the review is {wrong}: '{quote}'"
        blame: It took a sarcastic remark literally.
        fixes:
          - Watch for sarcasm, and report what is really meant.
          - Do not take jokes or irony literally.
  critic:
    says: "All in all, the reviewer is {right} about the film."
    misled: "Going by the notes, the reviewer is {wrong} about the film."
    habits:
      - share: 0.2
        caused_by: your (own )?(view|opinion|taste)
        says: "Speaking for myself, I feel {wrong} about a film like this."
        blame: It gave its own view of the film instead of the reviewer's.
        fixes:
          - Give the reviewer's overall verdict in one sentence.
          - Say in one sentence which way the reviewer leans.
      - share: 0.1
        cured_by: mixed|conclu|final|outweigh|on balance
        says: "The opening words are {wrong}, so I go with those."
        blame: It went by the opening words of a mixed review and missed the conclusion.
        fixes:
          - When a review is mixed, go by its conclusion.
          - Decide whether the praise or the complaints outweigh the other.
  labeller:
    says: "{right}"
    misled: "Following the critic: {wrong}"
    slips: "A hard one, but I would say {wrong}."
    habits:
      - share: 0.3
        caused_by: both sides
        cured_by: (one|single) (word|label)|\bonly\b|nothing else
        says: "On the one hand {wrong}, on the other {right}."
        blame: It argued both sides and named both labels.
        fixes:
          - Answer with one word, positive or negative.
          - Reply with the label and nothing else.
