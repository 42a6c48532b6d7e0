title: DMAD debate (from the paper)
about: Three debaters with different methods, one of whose programs really run, and a judge. 120 model-written word problems.
metric: number
practice: false
rows: paper/word_problems.csv
