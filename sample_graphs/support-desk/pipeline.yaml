# A router sends each chat to one of three desks, and one desk has a tool. Give its function with --tools tools.py.
name: support-desk
goal: Send each chat to the desk that can settle it, and have that desk choose the right action.
constants:
  company: Halo Lighting
agents:
  router: {prompt_file: prompts/router.md, max_tokens: 20}
  billing: {prompt_file: prompts/billing.md, max_tokens: 200}
  orders: {prompt_file: prompts/orders.md, max_tokens: 200, tools: [find_order]}
  technical: {prompt_file: prompts/technical.md, max_tokens: 200}
edges:
  - {from: router, to: billing, when: billing}
  - {from: router, to: orders, when: orders}
  - {from: router, to: technical, when: otherwise}
tools:
  find_order:
    description: Gives the status of an order. Use it if the customer's latest message has an order number.
    parameters:
      type: object
      properties:
        number: {type: string}
      required: [number]
