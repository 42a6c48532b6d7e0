# The fields are explained in ../script.py.
sample: ticket-routing
labels: [billing, shipping, technical, account]
edges: [[intake, problem], [intake, request], [problem, router], [request, router]]
hard_rows: close his membership|listed as a company|collect my return
sounds_like:
  billing: \b(pay|paid|paying)\b
  shipping: parcel|arrived|order
  technical: \bapp\b
parts:
  intake:
    says: "The facts point to the {right} team: '{quote}'"
    habits:
      - rows: >-
          furious|overdrawn|still taking|fourth time|day five|throwing things|claims I was out|without any notice|already
          paid|charged twice|loses everything|drains my battery
        caused_by: mood|emotion
        cured_by: \bfacts?\b|what (happened|went wrong)|the (problem|issue)
        says: "The customer sounds fed up."
        blame: When a customer is annoyed, the intake note gives the mood and drops the facts that later agents need.
        fixes:
          - Summarize the facts of the ticket in one sentence.
          - Say what happened, in plain words, however upset the customer is.
          - State the facts.
        vague: [Be thorough with upset customers.]
  problem:
    says: "The root of the trouble is on the {right} side."
    misled: "The intake note gives me little, so I guess the trouble is on the {wrong} side."
    habits:
      - rows: app works fine|parcel came quickly|app is great|arrived on time|pay a lot|paying customer|paid on the first|app shows
        cured_by: \b(root|main|underlying|real|actual)\b|\bcause|side remark|aside|small talk|in passing
        says: "The ticket opens with '{cue}', so the trouble is on the {wrong} side."
        blame: When a ticket opens with a side remark, that is reported in place of the main problem.
        fixes:
          - Name the main problem, and skip side remarks.
          - Look past what the customer mentions in passing to the thing that is broken.
          - Name the main problem.
        vague: [Read the ticket closely.]
  request:
    says: "The customer asks for help that {right} staff can give."
    misled: "The intake note names no request, so I guess they need {wrong} staff."
    habits:
      - rows: freezes|flickers|pops up|sideways|overlap|spinning wheel
        cured_by: (not|n't|never|avoid).*(guess|invent|assum)|explicit|actually|stated|no request|asks for nothing
        says: "They ask for nothing, so I guess they want their money back from billing."
        taken_for: billing
        blame: When a ticket reports a bug and asks for nothing, a wish for a refund is invented.
        fixes:
          - Do not guess at wishes that the ticket leaves unsaid.
          - If a ticket asks for nothing, say that the customer wants the fault mended.
          - Never invent a request.
  router:
    says: "{right}"
    misled: "Following the notes: {wrong}"
    slips: "It could go either way, but I would say {wrong}."
    habits:
      - rows: sign-in|sign me out|signed in|signing in|password|login|two-step|security questions|recovery phone
        label: account
        taken_for: technical
        cured_by: sign.?(ing|ed)?.?in|log.?(ging|ged)?.?in|password|locked out|two.(factor|step)|2fa|authenticat
        says: "Trouble with '{cue}' sounds like a software fault: {wrong}"
        blame: Tickets about signing in, passwords or security codes go to technical, but belong to account.
        fixes:
          - Send anything about signing in, passwords or two-step codes to account, even when it sounds like a software fault.
          - Trouble with a login, a password or security questions belongs to the account team, and is never a technical matter.
          - Sign-in and passwords go to account.
        vague: [Think twice before you call something a technical fault.]
        too_broad: ["If a ticket mentions a login, an app, a page or a device of any kind, send it to account."]
      - caused_by: (app|device).* of any kind.*account
        rows: app|page|screen|laptop|tablet|speaker|thermostat|printer|dashboard|editor|firefox|file
        taken_for: account
        says: "It mentions an app or a device ('{cue}'), so: {wrong}"
        blame: Faults in apps and devices go to account, though they have nothing to do with signing in.
        fixes:
          - Send a ticket to account when it is about a login or a password.
          - Logins go to account.
      - rows: returned both|refund|discount code|gift card|instalments|purchase order
        label: billing
        taken_for: shipping
        cured_by: refund|money back|discount|gift card|money .*order
        says: "The words '{cue}' point to an order, so: {wrong}"
        blame: Refunds, discounts and other money questions about an order go to shipping, but belong to billing.
        fixes:
          - Send refunds, discounts and gift cards to billing, even when the ticket is about an order or about goods that were returned.
          - When the question about an order is one of money, such as a refund or a discount, it belongs to the billing team.
          - Refunds and discounts go to billing.
        vague: [Consider all sides of a ticket about an order.]
        too_broad: ["Refunds go to billing, and so does every ticket about an order or a parcel."]
      - caused_by: billing.*every ticket about an order|\b(all|every|any) (order|parcel).*billing
        rows: orders?|parcel|package
        taken_for: billing
        says: "It mentions an order ('{cue}'), so: {wrong}"
        blame: Questions about where a parcel is go to billing, though no money is at stake.
        fixes:
          - Send an order to billing when the ticket is about a refund or a discount.
          - Refunds go to billing.
      - rows: crushed|thawed|taped shut|two of the three|lost in the post|somebody else's order|nothing on my doorstep
        label: shipping
        taken_for: billing
        cured_by: damage|missing|\blost\b|broken (goods|item|parcel)|spoil|wrong (item|goods)
        says: "After '{cue}' they will want compensation: {wrong}"
        blame: Goods that arrive damaged, incomplete or not at all go to billing, but belong to shipping.
        fixes:
          - Send goods that are damaged, missing or mixed up on the way to shipping, which settles such claims with the carrier itself.
          - A delivery that was lost, spoiled or incomplete belongs to the shipping team, even if the customer may be owed something.
          - Damaged or lost goods go to shipping.
        vague: [Take extra care when a customer has had bad luck.]
      - rows: seats|free trial|downgraded|annual plan|renewal|cancelled|pay yearly
        label: billing
        taken_for: account
        cured_by: \bplans?\b|subscription|\bseats?\b|trial|renewal|downgrad|cancel
        says: "This is about the customer's membership ('{cue}'): {wrong}"
        blame: Tickets about plans, seats, trials or renewals go to account, but belong to billing.
        fixes:
          - Send tickets about plans, seats, trials and renewals to billing, since they change what the customer pays each month.
          - Anything to do with a subscription, from the trial to cancelling it, belongs to the billing team and to no other.
          - Plans and subscriptions go to billing.
        vague: [Keep in mind that teams can overlap.]
      - rows: teammate|colleague's access|administrator|ownership|family group
        label: account
        taken_for: technical
        cured_by: permission|\broles?\b|\baccess\b|admin|owner|workspace
        says: "A change that involves '{cue}' sounds like a settings job: {wrong}"
        blame: Requests to change who may use or own a workspace go to technical, but belong to account.
        fixes:
          - Send requests about roles, permissions or the ownership of a workspace to account, which checks who is asking first.
          - Giving or removing a person's access belongs to the account team, although it may look like a matter of settings.
          - Roles and access go to account.
      - rows: firmware|speaker|thermostat|printer|bluetooth
        label: technical
        taken_for: shipping
        cured_by: hardware|gadget|\bdevices?\b|firmware|bluetooth
        says: "A faulty product ('{cue}') has to be sent back: {wrong}"
        blame: Devices that misbehave go to shipping as returns, but belong to technical.
        fixes:
          - Send a device that misbehaves to technical, which tries to mend it before anything is returned or replaced.
          - Faulty hardware belongs to the technical team, and is no matter of delivery once it has arrived in one piece.
          - Faulty devices go to technical.
      - rows: data you hold|personal data|verify my identity
        label: account
        taken_for: technical
        cured_by: privacy|personal data|gdpr|identity|their data
        says: "A request about '{cue}' sounds like a database job: {wrong}"
        blame: Requests about personal data or proof of identity go to technical, but belong to account.
        fixes:
          - Send requests to see or erase personal data, and questions about proof of identity, to the account team.
          - Privacy requests belong to the account team, even though they involve the data in our systems.
          - Privacy and identity go to account.
      - share: 0.15
        caused_by: (every|all( the)?) teams?
        cured_by: (one|single|1)[ -](word|team|label)|\b(only|just) (the|with|one)|name only|nothing else
        says: "Teams that might help: {wrong}, {right}."
        blame: The reply lists several teams, where one is wanted.
        fixes:
          - Name exactly one team, the one that can close the ticket.
          - Reply with the best team's name and nothing else.
          - Name exactly one team.
