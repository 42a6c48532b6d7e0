// The tables of a step. Each has a column per candidate of the agent whose turn it is.

// The row of a term that a row of the product draws on.
function termRow(term, product, row) {
  const wanted = String(term.others.map((other) => product.rows[row][product.others.indexOf(other)]));
  return term.rows.findIndex((choices) => String(choices) === wanted);
}

const factors = (calculation, row, column) =>
  calculation.terms.map((term) => term.cells[termRow(term, calculation.product, row)][column]);

function handoffEnds(walkthrough, grid) {
  return walkthrough.handoffs[grid.slot - walkthrough.agents.length].map((end) => walkthrough.agents[end].name);
}

function gridTitle(walkthrough, grid) {
  if (grid.kind === "own") return `Rewards of ${walkthrough.agents[grid.agent].name}`;
  if (grid.kind === "handoff") return `Hand-off ${handoffEnds(walkthrough, grid).join(" → ")}`;
  if (grid.kind === "message") return `Message from ${walkthrough.agents[grid.sender].name}`;
  return `Their product, ${grid.others.length ? "for" : "the belief in"} each candidate of ${walkthrough.agents[grid.agent].name}`;
}

function candidateHeader(agent, index, scope) {
  const style = `--agent: ${agent.colour}`;
  return h("th.candidate", { scope, style, title: agent.prompts[index] ?? agent.name }, agent.labels[index]);
}

// `cell(row, column)` makes a cell; `extra` may add a heading and a cell to each row.
function table(walkthrough, grid, { cell, row = -1, onrow = null, extra = null }) {
  const agent = walkthrough.agents[grid.agent];
  const others = grid.others.map((other) => walkthrough.agents[other]);
  const lines = grid.rows.map((choices, r) =>
    h(
      "tr",
      { marks: { current: r === row, pickable: onrow }, onclick: onrow && (() => onrow(r)) },
      choices.map((choice, k) => candidateHeader(others[k], choice, "row")),
      agent.labels.map((_, c) => cell(r, c)),
      extra?.cell(r),
    ),
  );
  const head = h(
    "tr",
    {},
    others.map((other) => h("th.corner", {}, agentName(other))),
    agent.labels.map((_, c) => candidateHeader(agent, c, "col")),
    extra && h("th.sent", { scope: "col" }, extra.heading),
  );
  return h(
    `div.grid.${grid.kind}`,
    {},
    h("div.title", {}, gridTitle(walkthrough, grid)),
    h("div.scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, lines))),
  );
}

function rewardInput(view, grid, r, c) {
  const other = grid.rows[r][0] ?? 0;
  const handoffPlace = grid.flip ? [other, c] : [c, other];
  const place = grid.kind === "own" ? [c] : handoffPlace;
  const key = [grid.slot, ...place].join(" ");
  const names = [
    ...grid.others.map((o) => view.walkthrough.agents[o].labels[other]),
    view.walkthrough.agents[grid.agent].labels[c],
  ];
  const commit = ({ target }) => {
    if (view.state.drawing || target.value === target.defaultValue) return;
    const value = typedNumber(target.value);
    target.setCustomValidity(value <= 1 ? "" : "Type a number from 0 to 1.");
    if (target.reportValidity()) {
      target.defaultValue = target.value;
      view.onEdit({ ...view.state.typed, [key]: value });
    }
  };
  return h("input.reward", {
    value: grid.cells[r][c],
    inputmode: "decimal",
    "data-focus": key,
    "aria-label": `${gridTitle(view.walkthrough, grid)}: ${names.join(", ")}`,
    marks: { edited: key in view.edits },
    onfocus: ({ target }) => target.select(),
    oninput: ({ target }) => target.setCustomValidity(""),
    onblur: (event) => (typedNumber(event.target.value) <= 1 ? commit(event) : restore(event.target)),
    onkeydown: (event) => {
      if (event.key === "Escape") restore(event.target);
      if (event.key === "Enter") commit(event);
      if ((event.key === "Escape" || event.key === "Enter") && event.target.validity.valid) event.target.blur();
    },
  });
}

function restore(input) {
  input.value = input.defaultValue;
  input.setCustomValidity("");
}

// Rewards or an incoming message. `used` is the row and column that the equation's winner draws on.
function termTable(view, grid, used = []) {
  const editable = view.onEdit && grid.slot !== null;
  const cell = (r, c) =>
    h(
      "td",
      { marks: { used: r === used[0] && c === used[1], zero: grid.cells[r][c] === "0", editable } },
      editable ? rewardInput(view, grid, r, c) : grid.cells[r][c],
    );
  return table(view.walkthrough, grid, { cell, row: grid.rows.length > 1 ? used[0] : -1 });
}

// The table being maximized. On the way down only the row that the earlier choices pick out still matters.
function productTable(view, calculation, phase, row) {
  const agent = view.walkthrough.agents[calculation.product.agent];
  const winner = (r) => (phase !== "up" && r === calculation.row ? agent.chosen : calculation.pointers[r]);
  const cell = (r, c) => {
    const text = calculation.product.cells[r][c];
    const title = `${factors(calculation, r, c).join(" × ")} = ${text}`;
    return h("td", { title, marks: { winner: c === winner(r), zero: text === "0" } }, text);
  };
  const extra = phase !== "root" && {
    heading: phase === "up" ? "message" : "back-pointer",
    cell: (r) => h("td.sent", {}, phase === "up" ? calculation.message[r] : agent.labels[winner(r)]),
  };
  const onrow = phase === "up" ? view.pickRow : null;
  return table(view.walkthrough, calculation.product, { cell, row, onrow, extra: extra || null });
}

function ranking(walkthrough) {
  const { ranking: sets, check, work } = walkthrough.result;
  const shown = walkthrough.agents.length <= 10 ? walkthrough.agents : [];
  const ranked = sets[0].rank !== "";
  const head = h(
    "tr",
    {},
    ranked && h("th", {}, "rank"),
    shown.map((a) => h("th", {}, agentName(a))),
    h("th", {}, "score"),
    h("th"),
  );
  const lines = sets.map((set) =>
    h(
      "tr",
      { marks: { current: set.tags.includes("max-product") } },
      ranked && h("td", {}, set.rank),
      shown.map((agent, i) => h("td", { title: agent.prompts[set.choices[i]] }, agent.labels[set.choices[i]])),
      h("td.score", {}, set.score),
      h("th", {}, set.tags.join(", ")),
    ),
  );
  return h(
    "div.ranking",
    {},
    h("div.title", {}, check),
    h("div.scroll", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, lines))),
    h("p", {}, work),
    !shown.length &&
      h(
        "div.choices",
        {},
        walkthrough.agents.map((a) => h("span", {}, agentName(a), " ", h("b", {}, a.labels[a.chosen]))),
      ),
  );
}
