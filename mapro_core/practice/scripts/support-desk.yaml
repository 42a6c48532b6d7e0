# The fields are explained in ../script.py.
sample: support-desk
labels: [issue_refund, explain_charge, send_tracking, send_replacement, send_guide, open_bug]
edges: [[router, billing], [router, orders], [router, technical], ["tool:find_order", orders]]
hard_rows: you know the thing|My nephew|my sister's
parts:
  router:
    says: "{right}"
    routes:
      issue_refund: billing
      explain_charge: billing
      send_tracking: orders
      send_replacement: orders
      send_guide: technical
      open_bug: technical
    habits:
      - rows: order
        label: billing
        taken_for: orders
        cured_by: (refund|charge|receipt|money|repa[iy]|billed).*\border|\border.*(refund|charge|receipt|money|repa[iy]|billed)
        says: "It mentions a purchase, so: {wrong}"
        blame: Chats about what an order cost, or about getting money back for one, go to orders, but belong to billing.
        fixes:
          - Send a chat about what an order cost, or about a refund for one, to billing, which alone can explain or return a charge.
          - When the question about an order is one of money, such as a charge or a receipt, it belongs to billing.
          - Charges for an order go to billing.
        vague: [Consider all sides of a chat about a purchase.]
        too_broad: ["Charges go to billing, and so does every chat that mentions an order."]
      - caused_by: billing.*every chat that mentions an order
        rows: order
        label: orders
        taken_for: billing
        says: "Every purchase is a matter of money, so: {wrong}"
        blame: Chats about where a parcel is go to billing, though no charge is in question.
        fixes:
          - Send a chat to billing when it is about a charge for an order, or a refund.
          - Charges for an order go to billing.
      - rows: paid|money
        label: orders
        taken_for: billing
        cured_by: \bpaid\b|\bpayment|waiting for (a|their) (parcel|deliver)|missing parcel
        says: "The customer speaks of '{cue}', so: {wrong}"
        blame: Customers who are waiting for a parcel and say that they paid go to billing, but belong to orders.
        fixes:
          - Send a customer who is waiting for a parcel to orders, even if they stress that they have paid for it.
          - A missing parcel belongs to orders, whatever the customer says about the money that it cost.
          - Paid but undelivered goes to orders.
      - rows: invoice|checkout|payment
        label: technical
        taken_for: billing
        cured_by: \b(screen|page|button|crash)
        says: "The word '{cue}' points to accounts, so: {wrong}"
        blame: Trouble with the invoice, checkout or payment screens goes to billing, but belongs to technical.
        fixes:
          - Send trouble with a screen of the app or the website to technical, even if that screen shows invoices or payments.
          - A page or button that is broken or hard to find belongs to technical, whatever it is for.
          - Any screen trouble goes to technical.
        vague: [Keep in mind that desks can overlap.]
  billing:
    says: "The customer's account of the charge is clear."
    misled: "This is no matter for the money desk, so I take the nearer action."
    actions: [issue_refund, explain_charge]
    habits:
      - rows: pending
        label: explain_charge
        taken_for: issue_refund
        cured_by: pending|authori[sz]ation|\bhold\b
        says: "The customer sees a charge that they did not expect."
        blame: Charges that are only pending are refunded, but they lapse by themselves and should be explained.
        fixes:
          - A charge that is still pending is a hold that lapses by itself, so choose explain_charge for it.
          - Choose explain_charge when one of the amounts is pending, since we have not taken it.
          - For pending charges, explain_charge.
        vague: [Be careful before you give anything back.]
      - rows: renewed|renewal
        label: issue_refund
        taken_for: explain_charge
        cured_by: renew
        says: "The subscription was billed as agreed."
        blame: Customers who regret a renewal of the last few days get an explanation, but are owed a refund.
        fixes:
          - If a subscription renewed in the last few days and the customer does not want it, choose issue_refund.
          - Choose issue_refund for an unwanted renewal that has only just gone through, although it was billed as agreed.
          - For a fresh renewal, issue_refund.
  orders:
    says: "The order system gives the parcel's status."
    misled: "There is no parcel to look up, so I take the nearer action."
    actions: [send_tracking, send_replacement]
    habits: []
  "tool:find_order":
    says: "The lookup worked."
    call: {parameter: number, finds: '\d{5}', sends: "HL-{found}"}
    habits:
      - rows: (?<!HL-)\d{5}
        cured_by: HL-|prefix
        sends: "{found}"
        says: "The order system does not know that number, so this is a guess."
        blame: When a customer gives only the digits, find_order is called without the prefix HL- and finds nothing.
        fixes:
          - The number is HL- and five digits, such as HL-00000, so add HL- where the customer gives only the digits.
          - Write the number with its prefix, as HL- followed by five digits, however the customer wrote it.
          - Start the number with HL-.
        vague: [Pass the number with care.]
      - rows: \d{5}[^\n]*\nassistant
        caused_by: latest message
        cured_by: anywhere|earlier|any (turn|message|point)
        says: "The last message has no number to look up, so this is a guess."
        blame: When the order number came earlier in the chat, find_order is not called at all.
        fixes:
          - Use it whenever an order number stands anywhere in the conversation.
          - Call it before every decision, with the order number from any turn of the chat.
          - Use it for a number in any turn.
  technical:
    says: "The customer describes the trouble clearly."
    misled: "Nothing here is a fault of the product, so I take the nearer action."
    slips: "I cannot tell what the customer means."
    actions: [send_guide, open_bug]
    habits:
      - rows: the update
        label: open_bug
        taken_for: send_guide
        cured_by: update|new version|release
        says: "The help centre has a page on this."
        blame: Things that stopped working after an update get a guide, but are defects for the engineers.
        fixes:
          - If something worked before an update and does not now, choose open_bug, even where the customer asks how to do it.
          - Choose open_bug for any trouble that began with an update, since no page of the help centre can mend it.
          - After an update, open_bug.
        vague: [Ask yourself when the trouble began.]
