// The agent graph and the junction tree: light a step's parts, and keep them in sight.

const SVG = "http://www.w3.org/2000/svg";
const WIDEST_BESIDE = 320; // If a picture is wider, the two stand one above the other.
const SMALLEST_READABLE = 0.7; // the scale of a picture

function picture(svg, title, legend) {
  const pane = h("div.pane", { role: "img", "aria-label": title });
  pane.innerHTML = svg; // Graphviz wrote this, and escaped the names in it.
  const style = `flex: ${Math.min(Math.max(pane.firstElementChild.viewBox.baseVal.width, 140), WIDEST_BESIDE)} 1 0`;
  return h("figure", { style }, h("figcaption", {}, title), pane, h("div.legend", {}, legend));
}

function pictures(walkthrough, goToAgent) {
  const figures = [
    picture(walkthrough.picture, "Agents", walkthrough.fill_in ? "Dashed: fill-in edge" : "Arrows: hand-offs"),
  ];
  if (walkthrough.junction)
    figures.push(picture(walkthrough.junction, "Junction tree of cliques", "Square box: separator"));
  walkthrough.agents.forEach((_, i) => (figures[0].querySelector(`#agent-${i}`).onclick = () => goToAgent(i)));
  const isWide = figures.some((figure) => figure.querySelector("svg").viewBox.baseVal.width > WIDEST_BESIDE);
  return h("div.pictures", { marks: { pair: figures.length === 2, wide: isWide } }, figures);
}

// An arrow halfway along an edge, pointing the way the message or the choice travels.
function addFlow(edge, forward) {
  const path = edge.querySelector("path");
  const middle = path.getTotalLength() / 2;
  const [from, to] = [-1, 1].map((side) => path.getPointAtLength(middle + (forward ? side : -side)));
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const arrow = document.createElementNS(SVG, "polygon");
  arrow.setAttribute("class", "flow");
  arrow.setAttribute("points", "9,0 -6,7.5 -3,0 -6,-7.5");
  arrow.setAttribute("transform", `translate(${from.x} ${from.y}) rotate(${degrees})`);
  edge.append(arrow);
}

function light(host, walkthrough, step, asking) {
  const frame = walkthrough.frames[step];
  const past = walkthrough.frames.slice(0, asking ? step : step + 1);
  const decided = new Set(past.filter((f) => f.phase === "root" || f.phase === "down").map((f) => f.agent));
  const sent = new Set(past.flatMap((f) => Object.keys(f.flows)));
  host.querySelectorAll(".flow").forEach((arrow) => arrow.remove());
  for (const part of host.querySelectorAll(".node, .edge")) {
    part.classList.toggle("lit", frame.lit.includes(part.id) || part.id in frame.flows);
    part.classList.toggle("sent", sent.has(part.id));
    if (part.id in frame.flows && part.querySelector("path")) addFlow(part, frame.flows[part.id]);
    if (!part.id.startsWith("agent-")) continue;
    const number = Number(part.id.slice("agent-".length));
    const agent = walkthrough.agents[number];
    const line = [...part.querySelectorAll("text")].at(-1);
    line.textContent = decided.has(number) ? agent.labels[agent.chosen] : "?";
    line.classList.toggle("choice", decided.has(number));
  }
}

// Fit each picture to its pane, but keep its text readable: a large one scrolls to the lit part instead.
function fitPictures(host, whole) {
  const unit = parseFloat(getComputedStyle(host).fontSize) / 15;
  for (const pane of host.querySelectorAll(".pane")) {
    const svg = pane.firstElementChild;
    const { width, height } = svg.viewBox.baseVal;
    const fit = Math.min((pane.offsetWidth - 4) / width, (pane.offsetHeight - 4) / height, 1.4 * unit);
    const scale = whole || fit > SMALLEST_READABLE ? fit : 0.85 * unit;
    Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    pane.dataset.large = fit <= SMALLEST_READABLE;
    const lit = pane.querySelector(".node.lit")?.getBoundingClientRect();
    const box = pane.getBoundingClientRect();
    if (lit)
      pane.scrollBy(lit.x + lit.width / 2 - box.x - box.width / 2, lit.y + lit.height / 2 - box.y - box.height * 0.6);
    else pane.scrollTo((pane.scrollWidth - pane.clientWidth) / 2, 0);
  }
}
