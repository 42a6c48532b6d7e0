sample: scam-screening
labels: [scam, genuine]
edges: [[pressure, verdict], [demands, verdict], [sender, verdict]]
parts:
  pressure:
    says: "The way it treats the reader suggests '{right}'."
    habits:
      - share: 0.16
        cured_by: threat|secre|manipul|too good|bait|fear
        says: "Judging by its urgency alone, I would say '{wrong}'."
        blame: It went by urgency alone and did not look for threats, bait or secrecy.
        fixes:
          - Look for threats, bait and secrecy, since honest messages can be urgent too.
          - Say whether it plays on fear or greed.
  demands:
    says: "What it asks for points to '{right}': '{quote}'"
    habits:
      - share: 0.2
        cured_by: money|pay|password|\bcodes?\b|credential|personal|sensitive
        says: "It just wants some kind of response, so perhaps '{wrong}'."
        blame: It did not say whether money, passwords or codes were asked for.
        fixes:
          - State whether it wants money, passwords or codes.
          - Point out any request for payment or sensitive details.
  sender:
    says: "Checking the sender's story points to '{right}'."
    habits:
      - share: 0.18
        caused_by: trust|believe
        says: "Taking the name at face value, I would say '{wrong}'."
        blame: It trusted the name in the message without question.
        fixes:
          - Ask whether such a sender would really write this.
          - Treat the name it gives as a claim that may be false.
  verdict:
    says: "{right}"
    misled: "Following the screeners: {wrong}"
    slips: "A hard one, but I would say {wrong}."
    habits:
      - share: 0.25
        cured_by: (one|single) (word|label)|\bonly\b|nothing else
        says: "It could be {wrong}, or it could be {right}."
        blame: It hedged and named both labels.
        fixes:
          - Answer with one word, scam or genuine.
          - Reply with the label and nothing else.
