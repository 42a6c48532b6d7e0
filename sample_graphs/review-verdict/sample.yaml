title: Film reviews (chain)
about: Three agents in a row decide whether a film review is positive or negative. 120 model-written reviews.
metric: label
practice: true
