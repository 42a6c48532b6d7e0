title: Support desk (routes, a tool, chats)
about: A router and three desks with long prompts choose an action in JSON. One desk looks up orders. 120 model-written chats.
metric: "[{metric: label, field: action}]"
rows: support-desk/rows.jsonl
practice: true
