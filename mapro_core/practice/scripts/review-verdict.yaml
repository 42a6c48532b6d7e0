# The fields are explained in ../script.py.
sample: review-verdict
labels: [positive, negative]
edges: [[reader, critic], [critic, labeller]]
hard_rows: my popcorn|wanted to love it|accents wander
parts:
  reader:
    says: "The reviewer's own opinion is {right}: '{quote}'"
    habits:
      - rows: >-
          bleak|shipwreck|divorce|grief|war film|miserable|terrifying|brutal|vile|monster|cry|breaks your heart|happy
          family|joyful wedding|hero wins|sweet and cosy
        cured_by: opinion|feel|felt|\bliked?\b|enjoy|sentiment|attitude|\btone|thinks|(not|n't|never|ignore|skip|leave out).*(plot|story|subject)
        says: "It is about a film whose subject sounds {wrong}: '{cue}'."
        blame: When a film's subject is grim or cheerful, the notes report that mood in place of the reviewer's opinion.
        fixes:
          - Report the reviewer's opinion, however grim the story.
          - State whether the reviewer enjoyed the film.
          - Tell how the reviewer feels, whatever the film's subject.
          - Report the opinion, not the plot.
        vague: [Pay attention to the mood of the film.]
      - rows: >-
          oh good|masterclass in|brave choice|best part was|your cure|only believable|would be generous|about as
          frightening|dream team|more suspense|all three of the jokes
        label: negative
        cured_by: sarcas|iron(y|ic)|mock|tongue.in.cheek|backhanded|(not|n't|never).*(literal|face value)
        says: "Taken word for word, the review is {wrong}: '{cue}'."
        blame: Sarcastic praise is taken literally, when the reviewer is mocking the film.
        fixes:
          - Watch for sarcasm, and report what is really meant.
          - Report praise that mocks the film as a complaint.
          - Do not take jokes or irony literally.
          - Mind sarcasm.
        vague: [Read between the lines.]
        too_broad: [Treat all strong praise as sarcasm.]
      - caused_by: \b(all|any|every) (\w+ )?(praise|compliment).*(sarcas|iron)
        rows: best|great|marvel|perfection|enormous|wonderfully|loved|every|career|triumph|outdoes
        taken_for: negative
        says: "Praise this strong must be sarcasm, so the review is {wrong}: '{cue}'."
        blame: Sincere praise is dismissed as sarcasm.
        fixes:
          - Call praise sarcastic where the rest of the review undercuts it.
          - Mind sarcasm, but believe plain praise.
  critic:
    says: "All in all, the reviewer is {right} about the film."
    misled: "Going by the notes, the reviewer is {wrong} about the film."
    habits:
      - rows: >-
          despite a clumsy|plot is silly|starts slowly|expected to hate|should not work|call it subtle|cash grab|its
          flaws|walked in tired|admired|beautiful to look|lovely costumes|promising|cast is wonderful|one fine scene|good
          short film
        cured_by: mixed|conclu|final|outweigh|on balance|last (word|clause|part|remark)|how it ends|second half
        says: "The review opens on a {wrong} note ('{cue}'), so I go with that."
        blame: A review that mixes praise and complaint is judged by its opening, when its conclusion should decide.
        fixes:
          - When a review is mixed, go by its conclusion.
          - Decide whether the praise outweighs the complaints.
          - If a review turns halfway, its last remark counts.
          - Go by the conclusion.
        vague: [Weigh each part of the review with care.]
        too_broad: ["When a review is mixed, always call it negative."]
      - caused_by: mixed.*(always|count|call|treat).*negative
        rows: but|yet|despite|then|and ended up|flaws|far from|walked in|old-fashioned|small, quiet|strange|missed half|sceptic
        taken_for: negative
        says: "The review is mixed ('{cue}'), so I call it {wrong}."
        blame: Mixed reviews that end in praise are called negative.
        fixes:
          - In a mixed review, the final remark decides.
          - Go by a mixed review's conclusion.
      - rows: not a single|never once|nothing dull|cannot think of|no right to|only complaint|almost nothing
        label: positive
        cured_by: negation|double negative|denies|denial|negative word|\bnever\b.*prais|prais.*\bnever\b
        says: "The words '{cue}' make the reviewer sound {wrong}."
        blame: Praise that is put as a denial, with "not", "never" or "nothing", is read as a complaint.
        fixes:
          - A review that denies a flaw is praising the film.
          - Work out what a negation applies to, since denying a fault is a compliment.
          - Negation can be praise.
        vague: [Look closely at the small words.]
      - rows: western|thriller|documentary|comedy|romance|satire|animation|sequel|remake|heist
        caused_by: your (own )?(view|opinion|taste)
        says: "Speaking for myself, I feel {wrong} about any {cue}."
        blame: When a review names the kind of film, the critic gives its own taste instead of the reviewer's verdict.
        fixes:
          - Give the reviewer's overall verdict in one sentence.
          - Say in one sentence which way the reviewer leans.
          - Sum up the reviewer's verdict.
      - rows: checked my watch|had walked out|could leave|second ticket|stood and clapped|went by like|forgot it before
        cured_by: behav|reaction|what (the reviewer|the audience|people|they) did|actions|walk(s|ed|ing)? out|bored
        says: "The review tells what people did ('{cue}') and gives no opinion, so I guess {wrong}."
        blame: Reviews that only tell what the viewer did, such as leaving or coming back, are treated as giving no opinion.
        fixes:
          - Take the audience's behaviour as a verdict, so leaving early is dislike and coming back is praise.
          - If no opinion is stated, go by the viewer's reaction.
          - Reactions count as opinions.
      - rows: book deserved|made great films|awards it has won|critics who panned|fans of the series
        cured_by: other (film|work|critic|people)|others|this film (alone|itself)|reputation|earlier (film|work)|awards
        says: "It brings up a reputation ('{cue}'), which sounds {wrong}."
        blame: What is said of a book, earlier films or other critics is taken for the verdict on this film.
        fixes:
          - Judge this film alone, whatever is said of its source, its makers or its reputation.
          - Set aside what others thought, and any praise for earlier work.
          - Ignore reputation.
  labeller:
    says: "{right}"
    misled: "Following the critic: {wrong}"
    slips: "The review leaves it unsaid, but I would guess {wrong}."
    habits:
      - share: 0.25
        caused_by: both sides
        cured_by: (one|single|1)[ -](word|label)|\b(only|just) (the|with|say|answer|positive)|(label|word|negative) only|nothing else
        says: "On the one hand {wrong}, on the other {right}."
        blame: The reply argues both sides and names both labels, where one is wanted.
        fixes:
          - Answer with one word, positive or negative.
          - Reply with the label and nothing else.
          - Give a single label, with no explanation.
          - Answer in one word.
