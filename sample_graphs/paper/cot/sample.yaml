title: Chain of thought (from the paper)
about: One agent reasons step by step. 120 model-written word problems.
metric: number
practice: false
rows: paper/word_problems.csv
