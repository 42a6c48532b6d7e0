// The learner works a step out before seeing it. A wrong answer is matched against the usual mistakes.

// Numbers are shown to three digits and may be rounded once more, so 2% is close enough.
const near = (guess, value) => Math.abs(guess - value) <= 0.02 * value;

function likelyMistake(walkthrough, calculation, row, columns, guess) {
  const total = (parts) => parts.reduce((sum, part) => sum + part, 0);
  const product = (parts) => parts.reduce((all, part) => all * part, 1);
  const parts = columns.map((c) => factors(calculation, row, c).map(Number));
  const products = parts.map(product);
  if (columns.length > 1 && near(guess, total(products)))
    return "That is the sum of the products. Max-product keeps only the largest.";
  if (products.some((value) => near(guess, value))) return "That is one candidate's product, but another's is larger.";
  const left = calculation.terms.find((_, t) => near(guess, Math.max(...parts.map((p) => product(p.toSpliced(t, 1))))));
  if (left) return `That leaves out one table: ${gridTitle(walkthrough, left)}.`;
  if (parts.some((p) => near(guess, total(p)))) return "Rewards are multiplied, not added.";
  return `Multiply one number from each table, all from the same column, as in ${factors(calculation, row, columns[0]).join(" × ")}.`;
}

// Asks for a message's entries or a root's beliefs.
function numbersQuestion(view, calculation, phase) {
  const { walkthrough } = view;
  const agent = walkthrough.agents[calculation.product.agent];
  const every = agent.labels.map((_, c) => c);
  const rowName = (r) =>
    calculation.product.others.map((o, k) => walkthrough.agents[o].labels[calculation.product.rows[r][k]]).join(", ");
  const blanks =
    phase === "up"
      ? calculation.message.map((value, row) => ({ value, row, columns: every, name: rowName(row) }))
      : every.map((c) => ({ value: calculation.product.cells[0][c], row: 0, columns: [c], name: agent.labels[c] }));
  for (const blank of blanks) {
    const key = `guess ${view.state.step} ${blank.name}`;
    blank.input = h("input.guess", {
      inputmode: "decimal",
      "aria-label": `Your answer for ${blank.name}`,
      "data-focus": key,
      value: view.state.guesses[key],
      oninput: ({ target }) => (view.state.guesses[key] = target.value),
      onkeydown: (event) => event.key === "Enter" && check(),
    });
  }
  const feedback = h("p.feedback", { role: "status" });
  function check() {
    for (const blank of blanks) {
      blank.guess = typedNumber(blank.input.value);
      blank.right = near(blank.guess, Number(blank.value));
      blank.input.setAttribute("aria-invalid", !blank.right);
    }
    const wrong = blanks.find((blank) => !blank.right);
    if (!wrong) return view.reveal(true);
    const hint = Number.isNaN(wrong.guess)
      ? "Type a number."
      : likelyMistake(walkthrough, calculation, wrong.row, wrong.columns, wrong.guess);
    feedback.textContent = `Not yet for “${wrong.name}”. ${hint}`;
    wrong.input.select();
  }
  const grid = table(
    walkthrough,
    calculation.product,
    phase === "up"
      ? {
          cell: () => h("td.zero", {}, "?"),
          extra: { heading: "message", cell: (r) => h("td.sent.editable", {}, blanks[r].input) },
        }
      : { cell: (_, c) => h("td.editable", {}, blanks[c].input) },
  );
  return [grid, h("div.actions", {}, h("button.primary", { onclick: check }, "Check"), showMe(view)), feedback];
}

// Asks which candidate a back-pointer leads to. Any that ties for the row's maximum is right.
function choiceQuestion(view, calculation) {
  const agent = view.walkthrough.agents[calculation.product.agent];
  const feedback = h("p.feedback", { role: "status" });
  const check = (c) => () => {
    if (c === agent.chosen || calculation.product.cells[calculation.row][c] === calculation.message[calculation.row])
      return view.reveal(true);
    feedback.textContent = `Not “${agent.labels[c]}”. Find the row of the choices already made, and take its largest cell.`;
  };
  const grid = table(view.walkthrough, calculation.product, {
    cell: (r, c) => h("td", {}, calculation.product.cells[r][c]),
  });
  const buttons = agent.labels.map((label, c) => h("button.primary", { onclick: check(c) }, label));
  return [grid, h("div.actions", {}, buttons, showMe(view)), feedback];
}

const showMe = (view) => h("button", { onclick: () => view.reveal(false) }, "Show me");
