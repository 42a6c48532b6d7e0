# The fields are explained in ../script.py.
sample: scam-screening
labels: [scam, genuine]
edges: [[pressure, verdict], [demands, verdict], [sender, verdict]]
hard_rows: sold-out concert|leaving gift|meter reading
parts:
  pressure:
    says: "The way it treats the reader suggests '{right}'."
    habits:
      - rows: hurry|urgent|quick|last chance|flood warning|overdue|ends in fifteen minutes|now boards
        label: genuine
        cured_by: threat|manipul|fear|(honest|genuine|real|ordinary|everyday).*(urgen|hurr)|urgen\w+ (alone|is not|isn't)
        says: "It sounds urgent ('{cue}'), which suggests '{wrong}'."
        blame: Everyday messages that are merely in a hurry are reported as pressure, though they threaten nothing.
        fixes:
          - Report urgency as pressure when it comes with a threat, since honest messages can be in a hurry too.
          - Say whether it plays on fear, or is just an everyday reminder.
          - Urgency alone is no warning sign.
        vague: [Consider how urgent it really is.]
      - rows: won a|free phone|guaranteed|doubles your money|earn 500|billionaire|no interview|loves your look|unlocked early
        label: scam
        cured_by: \bbait|too good|prize|greed|windfall|easy money|reward|lure
        says: "It is friendly and offers something ('{cue}'), which suggests '{wrong}'."
        blame: Prizes and easy money are passed as harmless because the message is friendly.
        fixes:
          - Count a prize, easy money or any offer that is too good to be true as pressure.
          - Say whether it plays on greed, however friendly it sounds.
          - Report bait too.
        vague: [Notice how friendly the message is.]
        too_broad: [Treat any good news or thanks as bait.]
      - caused_by: \b(any|all|every) (good news|thanks)
        rows: thanks?|congratulations|happy|won|passed|refund|paid|ready|confirmed|arrived
        taken_for: scam
        says: "It brings good news ('{cue}'), which must be bait: '{wrong}'."
        blame: Ordinary good news is reported as bait.
        fixes:
          - Call an offer bait when it is too good to be true.
          - Report unlikely prizes as bait.
  demands:
    says: "What it asks for points to '{right}': '{quote}'"
    habits:
      # The hand-off that needs a pair. A flag that the verdict cannot read does more harm than none.
      - rows: password|passcode|pin|login|six-digit code|security code|recovery phrase|card number
        label: scam
        cured_by: \bflag
        mark: {"yes": "FLAG: yes.", "no": "FLAG: no."}
        says: "It asks the reader to help with a few details, such as a {cue}, to sort something out."
        blame: A request for a password, PIN or code is buried in prose, so the verdict misses it. The hand-off needs a flag that both agents know.
        fixes:
          - "Begin with 'FLAG: yes' if it asks for a password, PIN, code or card number, and with 'FLAG: no' otherwise."
          - "Put 'FLAG: yes' first when it wants a secret such as a password or code, and 'FLAG: no' when it does not."
          - "Start with 'FLAG: yes' or 'FLAG: no' for secrets."
      - rows: gift cards|vouchers|bitcoin|in crypto|prepaid card|money order
        label: scam
        cured_by: gift card|voucher|crypto|bitcoin|untraceable|(way|method|means|form) of pay|payment method|how .*(pay|paid)
        says: "It asks for an ordinary payment ('{cue}'), which seems '{wrong}'."
        blame: Payment in gift cards, vouchers or crypto is reported as an ordinary payment.
        fixes:
          - Point out any demand for gift cards, vouchers or crypto, which no honest business makes.
          - Say how it wants to be paid, and warn if that cannot be traced or undone.
          - Name the payment method.
        vague: [Be exact about what it wants.]
      - rows: fee|advance payment|payment first|clearance payment|unlocking tax|the deposit
        label: scam
        cured_by: up.?front|advance|\bfees?\b|pay(ing)? first|deposit
        says: "It asks for a routine charge ('{cue}'), which seems '{wrong}'."
        blame: A fee that must be paid before something is released is reported as a routine charge.
        fixes:
          - Warn when a fee must be paid up front to release money, goods or a person.
          - Say whether the reader has to pay first for something that is only promised.
          - Warn of advance fees.
  sender:
    says: "Checking the sender's story points to '{right}'."
    habits:
      - rows: tax office|police|bank security|your boss|hi mum|grandpa|old school friend|help desk|my love|jury duty
        label: scam
        caused_by: trust|believe
        says: "It says who it is from ('{cue}'), and I trust that: '{wrong}'."
        blame: Messages that pose as an official, a boss or a relative are believed because of the name that they give.
        fixes:
          - Ask whether such a sender would really write this.
          - Treat the name it gives as a claim that may be false.
          - Doubt the name it gives.
        vague: [Note the sender's name with care.]
  verdict:
    says: "{right}"
    misled: "Going by the screeners' notes: {wrong}"
    slips: "It could be read either way, but I would say {wrong}."
    habits:
      - hears: "FLAG: "
        share: 0.6
        cured_by: \bflag
        says: "I do not know what the flag means, so I guess {wrong}."
        blame: The verdict does not know what the flag in a screener's note means.
        fixes:
          - "'FLAG: yes' in a note means that a secret was asked for, so it is a scam; 'FLAG: no' decides nothing."
          - "Answer scam whenever a note says 'FLAG: yes', and weigh the notes as usual after 'FLAG: no'."
          - "'FLAG: yes' means scam."
      - share: 0.2
        cured_by: (one|single|1)[ -](word|label)|\b(only|just) (the|with|say|answer|scam)|(label|word|genuine) only|nothing else
        says: "It could be {wrong}, or it could be {right}."
        blame: The reply hedges and names both labels, where one is wanted.
        fixes:
          - Answer with one word, scam or genuine.
          - Reply with the label and nothing else.
          - Answer in one word.
      - rows: '[\w-]+\.example'
        label: scam
        taken_for: genuine
        cured_by: \blinks?\b|web ?(site|address)|\burls?\b|domain
        says: "It gives a website ('{cue}'), as firms do: {wrong}"
        blame: Messages that send the reader to an unfamiliar website to pay or sign in are called genuine.
        fixes:
          - A message that sends the reader to an unfamiliar website to pay or to enter details is a scam.
          - Answer scam when a link asks for a card or a payment, however official the name in it looks.
          - Links that want payment are scams.
        vague: [Look at every part of the message.]
      - rows: sign-in code|your pin|password was changed|card was used|card you paid with
        label: genuine
        taken_for: scam
        cured_by: (ask|request)\w* (for )?nothing|(not|n't|never) (ask|request)|notice|notif|(only|merely|just) (inform|mention|tell)|alert
        says: "It mentions something sensitive ('{cue}'): {wrong}"
        blame: Notices that mention a code, a card or a password but ask for nothing are called scams.
        fixes:
          - A message that mentions a code, a card or a password but asks for nothing is genuine.
          - Answer genuine for a security notice that leaves the reader with nothing to send or to pay.
          - Mere notices are genuine.
      - rows: overpaid|refunded you|this cheque|keep ten percent
        label: scam
        taken_for: genuine
        cured_by: overpa|(send|pass|wire|return|forward)\w* .*(back|\bon\b)|mule
        says: "The reader is the one who gets money ('{cue}'): {wrong}"
        blame: Messages that pay the reader and want part of it sent back or passed on are called genuine.
        fixes:
          - A message that gives the reader money and wants some of it sent on or returned, as after an overpayment, is a scam.
          - Answer scam when the reader is asked to pass money on or send it back, even if it seems to be a gain.
          - Overpayments are scams.
