// The SVG shapes of agents and hand-offs. Text only ever goes in as text nodes, so markup stays text.

const WIDTH = 152,
  HEIGHT = 48;
const BENDS = [0, -90, 90, -150, 150, -230, 230]; // How far a curve's control point may lie off the straight line.
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function shortened(text, font) {
  ruler.font = font;
  const letters = [...text].slice(0, 40);
  if (ruler.measureText(text).width <= WIDTH - 20) return text;
  while (ruler.measureText(letters.join("") + "…").width > WIDTH - 20) letters.pop();
  return letters.join("") + "…";
}

function brief(condition) {
  const letters = [...condition];
  return letters.length > 22 ? `${letters.slice(0, 21).join("")}…` : condition;
}

function agentShape(agent, family, far) {
  const box = (name, grow) =>
    shape("rect", {
      class: name,
      x: -WIDTH / 2 - grow,
      y: -HEIGHT / 2 - grow,
      width: WIDTH + 2 * grow,
      height: HEIGHT + 2 * grow,
      rx: 8 + grow,
    });
  const left = 10 - WIDTH / 2;
  return shape(
    "g",
    {
      class: agent.empty ? "agent empty" : "agent",
      "data-name": agent.name,
      transform: `translate(${agent.at})`,
      style: `--colour: ${agent.colour}`,
    },
    shape("title", {}, `${agent.name}\n${agent.about}`),
    box("ring", 4),
    box("box", 0),
    box("tint", 0),
    shape("text", { class: "name", x: left, y: -3 }, shortened(agent.name, `600 ${far ? 19 : 14}px ${family}`)),
    shape("text", { class: "about", x: left, y: 14 }, shortened(agent.about, `11.5px ${family}`)),
    shape("text", { class: "badge", x: WIDTH / 2 - 6, y: -HEIGHT / 2 - 7, "text-anchor": "end" }, agent.badge),
    shape(
      "text",
      { class: "ending", x: 0, y: HEIGHT / 2 + 15, "text-anchor": "middle" },
      agent.ending && `ends on ${brief(agent.ending)}`,
    ),
    shape("circle", { class: "port", cx: WIDTH / 2, r: 5.5 }),
  );
}

// Where the line from an agent's centre toward a point leaves its box.
function border([x, y], [towardX, towardY], gap) {
  const dx = towardX - x,
    dy = towardY - y;
  const share = Math.min((WIDTH / 2 + gap) / Math.abs(dx), (HEIGHT / 2 + gap) / Math.abs(dy), 1);
  return [x + dx * share, y + dy * share];
}

// The point at share `t` of a quadratic Bézier curve.
function along([start, control, end], t) {
  return [0, 1].map((axis) => (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * control[axis] + t ** 2 * end[axis]);
}

function curve(from, to, bend) {
  const dx = to[0] - from[0],
    dy = to[1] - from[1],
    length = Math.hypot(dx, dy) || 1;
  if (!bend && Math.abs(dx) > WIDTH + 20) {
    const side = (Math.sign(dx) * WIDTH) / 2,
      lean = Math.max(-14, Math.min(14, dy / 8));
    const start = [from[0] + side, from[1]],
      end = [to[0] - side - Math.sign(dx) * 6, to[1] - lean];
    return [start, [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2], end];
  }
  const control = [(from[0] + to[0]) / 2 - (dy / length) * bend, (from[1] + to[1]) / 2 + (dx / length) * bend];
  return [border(from, control, 0), control, border(to, control, 4)];
}

// The gentlest curve that passes behind no other agent. An edge that closes a loop always bends.
function route(from, to, others, loops) {
  const blocked = (points) =>
    [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9].some((t) => {
      const [x, y] = along(points, t);
      return others.some(
        (at) => at !== from && at !== to && Math.abs(at[0] - x) < WIDTH / 2 + 6 && Math.abs(at[1] - y) < HEIGHT / 2 + 6,
      );
    });
  const choices = BENDS.slice(loops ? 1 : 0).map((bend) => curve(from, to, bend));
  return choices.find((points) => !blocked(points)) ?? choices[0];
}

function edgeShape(edge, index, places, obstacles) {
  const [from, to] = edge.ends.map((name) => places.get(name));
  let path, middle;
  if (from === to) {
    const x = from[0] - 35,
      y = from[1] - HEIGHT / 2;
    [path, middle] = [`M${x + 16},${y} c12,-34 -44,-34 -32,-3`, [x, y - 26]];
  } else {
    const points = route(from, to, obstacles, edge.rounds);
    [path, middle] = [`M${points[0]} Q${points[1]} ${points[2]}`, along(points, 0.5)];
  }
  const label = [brief(edge.when), edge.rounds && `×${edge.rounds}`].filter(Boolean).join(" ");
  const when = edge.when && `, when: ${edge.when}`;
  const loop = edge.rounds ? `, closing a loop that runs ${edge.when ? "at most " : ""}${edge.rounds} times` : "";
  return shape(
    "g",
    { class: edge.rounds ? "edge loop" : "edge", "data-index": index },
    shape("title", {}, edge.ends.join(" → ") + when + loop),
    shape("path", { class: "grip", d: path }),
    shape("path", { class: "line", d: path }),
    shape("text", { class: "label", x: middle[0], y: middle[1] + 4, "text-anchor": "middle" }, label),
  );
}
