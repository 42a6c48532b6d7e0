title: Bank tickets (house policy)
about: Two agents route tickets by a policy that their prompts state only in part. 128 model-written tickets.
metric: label
practice: false
