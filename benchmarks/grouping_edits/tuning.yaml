# Model-written and model-labelled edits, one list per lesson. The grouping method was tuned on these.
label only:
  - Answer with only the label.
  - Reply with the category alone.
  - Return the label with no other words.
  - The output must contain just the class name.
  - Do not write anything except the label.
  - Print the chosen category and stop.
number only:
  - Answer with only the number.
  - Return just the numeric value.
  - The reply should be a bare number, nothing more.
one word:
  - Answer in one word.
  - Use a single word for your response.
  - Your reply must be exactly 1 word long.
one sentence:
  - Answer in one sentence.
  - Limit the response to a single sentence.
three sentences:
  - Answer in three sentences.
  - Write no more than 3 sentences.
show steps:
  - Show your steps.
  - Think step by step.
  - Reason through the task in stages, writing each one down.
  - Break the problem into steps and solve them in order.
  - Write out your reasoning.
  - Don't skip any steps in your reasoning.
hide steps:
  - Don't show your reasoning.
  - Omit the intermediate steps.
  - Answer without explaining your thinking.
  - Skip the step-by-step explanation.
  - No explanations.
brief:
  - Be brief.
  - Keep your answers concise.
  - Use as few words as possible.
  - Do not be verbose.
  - Make the response short and to the point.
  - Keep it succinct.
detailed:
  - Be detailed.
  - Provide an in-depth answer.
  - Write a long and complete response.
  - Elaborate fully.
json:
  - Reply in JSON.
  - Output a well-formed JSON object.
  - Always structure your answer as JSON.
yaml:
  - Reply in YAML.
  - Structure your answer as YAML.
markdown:
  - Format your reply with Markdown.
  - Use Markdown formatting.
no markdown:
  - Do not use Markdown.
  - Avoid any Markdown formatting in the output.
  - Reply in plain text, not Markdown.
check answer:
  - Double-check your answer.
  - Review your response for mistakes before sending it.
  - Confirm that the result is right before you reply.
  - Verify the final answer.
check maths:
  - Double-check the math.
  - Confirm each computation.
  - Look for arithmetic errors before finishing.
negation:
  - Pay attention to negations such as "not good".
  - Be careful with negated statements.
  - Note that negation can flip the meaning.
overall:
  - Judge the overall sentiment of the review.
  - Focus on the review's general sentiment rather than individual words.
  - Consider the sentiment of the review as a whole.
grounded:
  - Use only the information in the context.
  - Base your answer solely on the given passage.
  - Rely only on the provided document.
  - Stick to the supplied text.
outside:
  - Use your own background knowledge.
  - Draw on general knowledge where it helps.
no speculation:
  - Do not guess.
  - Never speculate.
  - Avoid guessing or making assumptions.
ask:
  - Ask a clarifying question if the request is ambiguous.
  - When the request is unclear, ask for clarification.
  - If anything is vague, ask the user to clarify.
no asking:
  - Do not ask clarifying questions.
  - Never ask the user for clarification.
sources:
  - Cite your sources.
  - Give a reference for each claim.
  - Include citations.
no sources:
  - Do not cite sources.
  - Leave out references and citations.
examples:
  - Give an example.
  - Illustrate your point with examples.
  - Include a concrete example.
no examples:
  - Do not give examples.
  - Examples are not needed.
simple:
  - Use simple language.
  - Write in plain words that anyone can understand.
  - Avoid jargon.
formal:
  - Use a formal tone.
  - Write in a professional style.
  - Do not be casual.
casual:
  - Use a casual tone.
  - Keep the style informal and conversational.
no preamble:
  - Skip the preamble.
  - Do not begin with an introduction or greeting.
  - No greetings or opening remarks.
comments:
  - Add comments to the code.
  - Comment your code.
no comments:
  - Write code without comments.
  - Remove all comments from the program.
code block:
  - Wrap the code in a fenced code block.
  - Put your program inside triple backticks.
  - Return the solution in a code block.
tests:
  - Test the function on the examples.
  - Run your code against the sample tests.
efficient:
  - Prefer an efficient algorithm.
  - Make the solution fast, with low time complexity.
summary last:
  - End with a summary.
  - Conclude by summarizing.
  - Put a short recap at the bottom.
summary first:
  - Begin with a summary.
  - Put the summary at the top.
keep names:
  - Keep all names exactly as written.
  - Do not alter any names.
  - Copy names verbatim.
keep numbers:
  - Preserve every number from the problem.
  - Pass all the figures on without changing them.
  - Do not drop any numbers.
confidence:
  - State how confident you are.
  - Add a confidence score.
  - Report your level of certainty.
english:
  - Answer in English.
  - Always write your reply in English.
french:
  - Answer in French.
  - The response must be written in French.
no punctuation:
  - Do not use punctuation.
  - Leave off the full stop and any other punctuation.
no emoji:
  - No emojis.
  - Refrain from using emoji.
table:
  - Present the results in a table.
  - Use a tabular layout.
objective:
  - Stay neutral and objective.
  - Do not give your personal opinion.
  - Be impartial.
read carefully:
  - Read the question carefully.
  - Study the whole problem closely before you start.
alternatives:
  - Consider alternative interpretations.
  - Weigh other possible readings before deciding.
majority:
  - Go with the majority answer.
  - Choose the answer that most agents agree on.
urgent:
  - Mention how urgent the ticket is.
  - State the ticket's urgency.
  - Flag the priority of the ticket.
ascending: [Sort the items in ascending order., Order the list from smallest to largest.]
descending: [Sort the items in descending order., Order the list from largest to smallest.]
prefer recall: [Prefer recall over precision.]
prefer precision: [Prefer precision over recall.]
refund: [Mention the refund policy.]
shipping: [Mention the shipping policy.]
persona: [You are a senior accountant.]
timezone: [Assume that times are in UTC.]
fractions: [Simplify all fractions.]
types: [Add type hints.]
spelling: [Use British spelling.]
