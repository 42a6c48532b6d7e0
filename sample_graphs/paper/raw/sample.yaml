title: Raw model (from the paper)
about: One agent answers directly. 120 model-written word problems.
metric: number
practice: false
rows: paper/word_problems.csv
