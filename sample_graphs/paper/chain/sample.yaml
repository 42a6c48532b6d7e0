title: Chain (from the paper)
about: A ReAct agent solves, and a second agent reflects on its work. 120 model-written word problems.
metric: number
practice: false
rows: paper/word_problems.csv
