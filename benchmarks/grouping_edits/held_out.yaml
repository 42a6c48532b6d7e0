# Model-written and model-labelled edits, one list per lesson. The grouping method was not tuned on them.
# The marked ones are all the whole sentences that SmolLM2-1.7B gave when asked for an edit that fixes a fault.
label only:
  - Respond with the label and nothing else.
  - Your whole reply should be the category name.
  - Give back just the label, without any extra text.
  - Output nothing but the class.
  - Write only the label.
show steps:
  - Lay out your reasoning one step at a time.
  - Work through the problem step by step before you answer.
  - Show each step of your working.
  - Explain how you reached the result, step by step.
hide steps:
  - Do not show your steps.
  - Leave your reasoning out of the reply.
  - Never include your working.
  - Keep your chain of thought to yourself.
brief:
  - Restate your original statement with a more concise tone.  # SmolLM2
  - Please keep your responses concise and to the point.  # SmolLM2
  - Keep your responses concise and to the point.  # SmolLM2
  - Keep the reply short.
  - Be as concise as you can.
  - Answer briefly.
  - Avoid long-winded responses.
detailed:
  - Give a thorough, detailed response.
  - Answer in as much detail as possible.
  - Be comprehensive in your reply.
json:
  - Format the response as valid JSON.
  - Your output must be a JSON object.
  - Return the result in JSON.
no json:
  - Do not reply in JSON.
  - Never format the output as JSON.
check arithmetic:
  - Recheck every calculation before replying.
  - Verify your arithmetic.
  - Go over the sums a second time to catch mistakes.
  - Make sure that your calculations are correct.
units:
  - Include units where relevant and practical.  # SmolLM2
  - Always specify the units in your measurements.  # SmolLM2
  - State the unit with every quantity.
  - Always include units in the answer.
  - Give the result together with its unit of measurement.
no units:
  - Leave the units off the final answer.
  - Do not write any units.
sarcasm:
  - Watch for sarcasm and irony.
  - Remember that the reviewer may be sarcastic.
  - Take ironic remarks into account when judging the tone.
no invention:
  - Do not make up facts.
  - Never invent information that is not in the text.
  - Avoid fabricating details.
  - Do not add anything that the passage does not state.
admit unknown:
  - If you do not know the answer, say so.
  - When you are unsure, admit that you don't know.
  - Say that you are uncertain if you cannot tell.
always guess:
  - If you are unsure, give your best guess.
  - When in doubt, pick the most likely answer anyway.
quote evidence:
  - Quote the sentence that supports your answer.
  - Back up your conclusion with a quotation from the text.
  - Cite the exact words of the passage as evidence.
edge cases:
  - Handle edge cases such as empty input.
  - Make sure the code covers corner cases.
  - Think about boundary conditions and empty lists.
keep signature:
  - Keep the function signature exactly as given.
  - Do not change the function's name or parameters.
  - Preserve the original function signature.
answer last:
  - End your reply with the final number alone.  # SmolLM2
  - Put the final answer on the last line.
  - End your reply with the final answer.
  - Finish with the answer on a line of its own.
answer first:
  - Start your reply with the answer.
  - Put the answer on the first line.
  - State the final answer before anything else.
lower case:
  - Write the answer in lower case.
  - Use lowercase letters only.
upper case:
  - Write the answer in upper case.
  - Use capital letters only.
two decimals:
  - Round the result to two decimal places.
  - Give numbers to 2 decimals.
three decimals:
  - Round the result to three decimal places.
polite:
  - You should always treat your customers with respect and kindness.  # SmolLM2
  - Always use polite language when interacting with customers.  # SmolLM2
  - Always be polite and respectful to customers.  # SmolLM2
  - Keep a polite and friendly tone.
  - Be courteous to the customer.
  - Address the customer politely.
no apology:
  - Do not apologise.
  - Avoid apologies in your reply.
  - Never say sorry.
same language:
  - Reply in the language of the question.
  - Use the same language as the user.
  - Match the language that the customer wrote in.
dates:
  - Write dates as YYYY-MM-DD.
  - Format every date in ISO form, YYYY-MM-DD.
keep identifiers:
  - Copy the order number exactly as it appears.
  - Pass on the order number unchanged.
  - Always keep the customer's order number in your summary.
distrust upstream:
  - Check the previous agent's work for errors before relying on it.
  - Do not assume that the earlier agent is right.
  - Verify the upstream answer instead of trusting it.
trust upstream:
  - Trust the previous agent's answer.
  - Accept the earlier agent's result as correct.
bullets:
  - List the key points as bullets.
  - Present the main points in a bulleted list.
no bullets:
  - Do not use bullet points.
  - Write in prose, without bulleted lists.
no personal data:
  - Do not reveal personal information.
  - Leave out any private details about the customer.
  - Never disclose personal data.
no repeat:
  - Do not repeat the question.
  - Avoid restating the question in your reply.
restate:
  - Restate the question in your own words first.
  - Begin by rephrasing the question.
escalate: [Escalate legal threats to a human.]
imports: [Include every import that the code needs.]
persona: [You are an experienced film critic.]
ties: [Break ties in favour of the first option.]
currency: [Convert all prices to euros.]
passive: [Avoid the passive voice.]
verify sources:
  - To make sure the information is accurate and reliable, always verify the sources before adding or removing any fact.  # SmolLM2
  - Always verify the information you provide against reputable sources before adding it to your responses.  # SmolLM2
calculator:
  - Always use a calculator to avoid arithmetic mistakes.  # SmolLM2
dullness:
  - Add a descriptive phrase about the dullness of the film,  # SmolLM2
bags:
  - 3 bags * 4 = ?  # SmolLM2
cause:
  - State the cause of the problem with a new instruction.  # SmolLM2
full name:
  - Insert the full name of the function, including the parameters.  # SmolLM2
