# Each hand-off has a row per candidate of its first agent. A note belongs to a step: "start", "up AGENT",
# "root AGENT", "down AGENT" or "result". Learners edit the tables, so a note states no number: {contrast} stands for a
# sentence that catalog.py works out from the tables as they are.

chain:
  title: A chain
  question: Why does picking each agent's best prompt lose?
  agents:
    reader: {brief: 0.9, full: 0.7}
    critic: {strict: 0.8, kind: 0.6}
    editor: {terse: 0.9, chatty: 0.5}
  handoffs:
    - [reader, critic, [[0.3, 0.7], [0.9, 0.4]]]
    - [critic, editor, [[0.8, 0.5], [0.4, 0.9]]]
  notes:
    start: >-
      An agent's rewards rate its candidate prompts alone. A hand-off's rewards rate how well two of them work together.
      The greedy way is to give each agent its highest reward. Before you go on, multiply out what that set scores.
    up editor: >-
      Start at the far end. The editor cannot choose yet, since its best prompt depends on the critic's.
      So it answers for each case, and remembers which prompt won: a back-pointer.
    up critic: >-
      The critic never looks at the editor's tables. The message holds all that matters about them.
    root reader: >-
      A belief is the score of the best whole set that starts with that candidate, so this choice is safe to make.
    down critic: Nothing is computed on the way down. Each agent follows the back-pointer that it kept.
    result: >-
      A prompt that is best alone can hand over badly, and a message is how the agents before it find out.
      Try it: change one hand-off reward so that the greedy set wins.

tree:
  title: A tree
  question: How do separate branches come together?
  agents:
    planner: {outline: 0.8, steps: 0.7, loose: 0.9}
    searcher: {broad: 0.6, narrow: 0.8}
    coder: {quick: 0.9, careful: 0.7}
    tester: {smoke: 0.8, deep: 0.7}
  handoffs:
    - [planner, searcher, [[1.0, 0.6], [0.5, 0.8], [0.7, 1.0]]]
    - [planner, coder, [[0.8, 0.5], [0.4, 0.9], [0.3, 0.4]]]
    - [coder, tester, [[0.5, 0.3], [0.6, 0.9]]]
  notes:
    start: >-
      The planner feeds two branches that share no hand-off. Once its prompt is fixed, what happens in one branch
      cannot change what is best in the other.
    up tester: An agent sends once it has heard from all of its children. A leaf has none, so it can start.
    up coder: This one message stands for the coder and the tester together.
    up searcher: The searcher needed nothing from the other branch. It could have gone first.
    root planner: >-
      Messages from separate branches multiply. Compare their largest entries: the branches may want different plans,
      and the belief settles it.
    down tester: The tester looks only at the coder's choice, which already took the planner's into account.
    result: >-
      On a tree, one message per hand-off finds the best set exactly.
      Try it: change only the tester's rewards, so that the planner, two hand-offs away, changes its prompt.

diamond:
  title: A diamond
  question: What goes wrong when branches meet again?
  agents:
    lead: {open: 0.8, fixed: 0.9}
    pro: {facts: 0.9, story: 0.6}
    con: {data: 0.6, fear: 0.9}
    judge: {logic: 0.8, feel: 0.7}
  handoffs:
    - [lead, pro, [[0.8, 0.9], [0.9, 0.4]]]
    - [lead, con, [[0.9, 0.8], [0.4, 0.9]]]
    - [pro, judge, [[0.9, 0.2], [0.3, 0.9]]]
    - [con, judge, [[0.9, 0.3], [0.2, 0.8]]]
  notes:
    start: >-
      The judge has two parents, so the branches are no longer independent.
      Pretend that this is a tree, with a copy of the judge on each branch. {contrast}
    up judge: >-
      There is one judge, so it must answer for both parents at once, with a row for each pair.
      That ties pro to con: the dashed fill-in edge. The three form a clique.
    up con: >-
      The judge's message has crossed the separator, the agents that two cliques share.
      The cliques form a tree, so the tree's method is exact again.
    up pro: Still in the same clique. With con maximized out, the table is as small as a chain's.
    down judge: Both parents are fixed now, so the judge gets one prompt that suits the pair.
    result: >-
      A junction tree buys an exact answer with larger tables: K³ cells for a clique of three, where a hand-off has K².
      Try it: make the two copies of the judge agree on the first step, and compare their score with this one.

zero:
  title: A zero
  question: Why is a pipeline as weak as its weakest link?
  agents:
    solver: {prose: 1.0, json: 0.7}
    parser: {strict: 1.0, loose: 0.5}
    writer: {plain: 0.9, rich: 0.6}
  handoffs:
    - [solver, parser, [[0.0, 0.3], [0.2, 0.6]]]
    - [parser, writer, [[1.0, 0.8], [0.7, 0.5]]]
  notes:
    start: >-
      A strict parser cannot read prose, and a reward of 0 says so. Would a high average make up for it? {contrast}
    up writer: The writer knows nothing of the trouble upstream, and need not.
    up parser: >-
      A zero wipes out its cell, however good the other factors are.
      The row survives if any other candidate can take the hand-off.
    root solver: A belief of 0 would mean that no prompt set at all can rescue that candidate.
    result: >-
      In a product nothing makes up for a broken link. The workbench uses this to steer: to ban a candidate is to set
      its reward to 0, and to pin one is to ban the rest. Try it: set a whole row of a hand-off to 0, then a whole table.

work:
  title: The work
  question: How much does message passing save?
  notes:
    start: "{contrast}"
    result: >-
      Brute force grows as K to the power of the number of agents, message passing as K to the power of the largest
      clique. Try it: link every pair of agents, and the saving is gone.

own:
  title: Your graph
  question: How do messages pass on the pipeline that you drew?
  notes:
    start: The rewards are random, and no model is called.
