title: ReAct (from the paper)
about: One agent thinks, runs Python in the sandbox, and reads the result. 120 model-written word problems.
metric: number
practice: false
rows: paper/word_problems.csv
