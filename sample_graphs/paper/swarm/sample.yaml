title: ChatEval swarm (from the paper)
about: Three agents talk at once, and a summarizer keeps their shared history. 120 model-written word problems.
metric: number
practice: false
rows: paper/word_problems.csv
