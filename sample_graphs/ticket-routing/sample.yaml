title: Support tickets (diamond)
about: Four agents send a ticket to the billing, shipping, technical or account team. 120 model-written tickets.
metric: label
practice: true
