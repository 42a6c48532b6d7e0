// A step's equation: first in symbols, as the paper's (6) to (8), then with the numbers of one row.

function messageSymbol(walkthrough, sender) {
  const receivers = walkthrough.calculations[sender].product.others.map((other) => walkthrough.agents[other].name);
  return [h("i", {}, "m"), h("sub", {}, `${walkthrough.agents[sender].name} → ${receivers.join(", ")}`)];
}

// With no row, every agent is a variable.
function symbols(walkthrough, calculation, phase, row) {
  const { agent: own, others, rows } = calculation.product;
  const argument = (agent) => {
    const { name, labels, colour } = walkthrough.agents[agent];
    const fixed = row !== null && others.includes(agent);
    return h("span.name", { style: `--agent: ${colour}` }, fixed ? labels[rows[row][others.indexOf(agent)]] : name);
  };
  const call = (symbol, agents) => h("span.term", {}, symbol, "(", between(agents.map(argument), ", "), ")");
  const terms = calculation.terms.map((term) => {
    if (term.kind === "message")
      return call(messageSymbol(walkthrough, term.sender), walkthrough.calculations[term.sender].product.others);
    return call(
      h("i", {}, "g"),
      term.kind === "own" ? [own] : walkthrough.handoffs[term.slot - walkthrough.agents.length],
    );
  });
  const product = between(terms, " × ");
  const over = h("sub", {}, walkthrough.agents[own].name);
  if (phase === "up") return [call(messageSymbol(walkthrough, own), others), " = max", over, " [ ", product, " ]"];
  if (phase === "root") return [call(h("i", {}, "β"), [own]), " = ", product];
  return [argument(own), "* = argmax", over, " [ ", product, " ]"];
}

function equation(walkthrough, calculation, phase, row, asking) {
  const agent = walkthrough.agents[calculation.product.agent];
  const number = { up: "(6)", root: "(7)", down: "(8)" }[phase];
  const box = h(
    "div.equation",
    {},
    h("span.number", { title: "Its number in the MAPRO paper. g is a reward, m a message and β a belief." }, number),
    h("div.symbols", {}, symbols(walkthrough, calculation, phase, asking ? null : row)),
  );
  if (asking) return box;
  const best = phase === "up" ? calculation.pointers[row] : agent.chosen;
  const options = agent.labels.map((label, c) => {
    const parts = factors(calculation, row, c);
    const text = `${parts.length > 1 ? `${parts.join(" × ")} = ` : ""}${calculation.product.cells[row][c]}`;
    return h("span.option", { marks: { winner: c === best } }, h("small", {}, `${label}: `), text);
  });
  const answer = h("b.answer", {}, phase === "up" ? calculation.message[row] : agent.labels[best]);
  const lead = { up: "= max", root: `${agent.name}* = argmax`, down: "= argmax" }[phase];
  box.append(h("div.numbers", {}, `${lead} { `, between(options, ", "), " } = ", answer));
  return box;
}
