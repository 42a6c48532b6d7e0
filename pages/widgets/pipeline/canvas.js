// The canvas's view and gestures. It is served joined to canvas_shapes.js.

const FAR = 0.72; // Below this zoom an agent shows only its name, in larger type.
const LEAST_DRAG = 4; // A pointer that moves fewer pixels than this has clicked.
const ROUTED_EDGES = 400; // With more, bending each around the agents would make dragging slow.

class Canvas {
  constructor(root) {
    this.part = (selector) => root.querySelector(selector);
    this.svg = this.part("svg");
    this.view = { x: 0, y: 0, zoom: 1 };
    this.outbox = new Outbox(this.svg);
    this.svg.onpointerdown = (event) => this.press(event);
    this.svg.onpointermove = (event) => this.drag(event);
    this.svg.onpointerup = (event) => this.release(event);
    this.svg.onpointercancel = () => this.endGesture();
    this.svg.ondblclick = (event) => this.doubleClick(event);
    this.svg.onkeydown = (event) => this.key(event);
    this.svg.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoomBy(Math.exp(-event.deltaY / 600), this.onScreen(event));
      },
      { passive: false },
    );
    this.part(".tools").onclick = (event) => this.act(event.target.dataset.act);
    new ResizeObserver(() => {
      if (this.data && !this.isViewMoved) this.fit();
    }).observe(this.svg);
    document.fonts.ready.then(() => {
      if (this.data) this.draw();
    });
  }

  receive(data, setTriggerValue) {
    this.outbox.receive(data.done, setTriggerValue);
    const isBusy = this.outbox.acts.length > 0;
    this.part(".canvas").setAttribute("aria-busy", isBusy);
    if (isBusy) return; // A newer state is on its way.
    if (this.gesture) this.afterGesture = data;
    else this.show(data);
  }

  show(data) {
    const before = this.data;
    this.data = structuredClone(data);
    if (before && !this.sameEdges(before)) this.selectedEdge = null;
    const unseen = data.agents.filter((agent) => !before?.agents.some((old) => old.name === agent.name));
    this.draw();
    if (before?.fit !== data.fit || unseen.some((agent) => !this.inView(agent.at))) this.fit();
  }

  sameEdges(before) {
    const ends = ({ edges }) => JSON.stringify(edges.map((edge) => edge.ends));
    return ends(before) === ends(this.data);
  }

  send(edit) {
    this.afterGesture = null;
    this.part(".canvas").setAttribute("aria-busy", true);
    this.outbox.send(edit);
  }

  // Drawing

  draw() {
    const { agents, edges } = this.data,
      family = getComputedStyle(this.svg).fontFamily;
    this.part(".agents").replaceChildren(...agents.map((agent) => agentShape(agent, family, this.view.zoom < FAR)));
    this.part(".blank").hidden = agents.length > 0;
    const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
    this.part(".count").textContent = `${counted(agents.length, "agent")}, ${counted(edges.length, "hand-off")}`;
    const enabled = { undo: this.data.undo, redo: this.data.redo, remove: agents.length, tidy: agents.length };
    for (const [act, on] of Object.entries(enabled)) this.part(`[data-act=${act}]`).disabled = !on;
    this.svg.classList.toggle("crowded", edges.length > 30);
    this.drawEdges();
  }

  drawEdges() {
    const { agents, edges } = this.data;
    const places = new Map(agents.map((agent) => [agent.name, agent.at]));
    const obstacles = edges.length <= ROUTED_EDGES ? [...places.values()] : [];
    this.part(".edges").replaceChildren(...edges.map((edge, index) => edgeShape(edge, index, places, obstacles)));
    this.highlight();
  }

  highlight(aimed) {
    const name = this.selectedEdge == null ? this.data.selected : null;
    for (const element of this.part(".agents").children) {
      element.classList.toggle("selected", element.dataset.name === name);
      element.classList.toggle("aimed", element.dataset.name === aimed);
    }
    [...this.part(".edges").children].forEach((element, index) => {
      element.classList.toggle("selected", index === this.selectedEdge);
      element.classList.toggle("near", this.data.edges[index].ends.includes(name));
    });
  }

  // The view

  setView(view) {
    const redraw = view.zoom < FAR !== this.view.zoom < FAR;
    this.view = view;
    this.part(".world").setAttribute("transform", `translate(${view.x},${view.y}) scale(${view.zoom})`);
    this.svg.classList.toggle("far", view.zoom < FAR);
    if (redraw) this.draw();
  }

  fit() {
    const { width, height } = this.svg.getBoundingClientRect(),
      box = this.part(".world").getBBox();
    if (!width) return;
    this.isViewMoved = false;
    const zoom = box.width ? Math.min(1.2, (width - 36) / box.width, (height - 30) / box.height) : 1;
    this.setView({
      zoom,
      x: width / 2 - (box.x + box.width / 2) * zoom,
      y: height / 2 - (box.y + box.height / 2) * zoom,
    });
  }

  zoomBy(factor, [x, y] = [this.svg.clientWidth / 2, this.svg.clientHeight / 2]) {
    const zoom = Math.max(0.1, Math.min(3, this.view.zoom * factor)),
      change = zoom / this.view.zoom;
    this.isViewMoved = true;
    this.setView({ zoom, x: x - (x - this.view.x) * change, y: y - (y - this.view.y) * change });
  }

  onScreen(event) {
    const box = this.svg.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  inWorld(event) {
    const [x, y] = this.onScreen(event);
    return [Math.round((x - this.view.x) / this.view.zoom), Math.round((y - this.view.y) / this.view.zoom)];
  }

  projected([x, y]) {
    return [x * this.view.zoom + this.view.x, y * this.view.zoom + this.view.y];
  }

  inView(at) {
    const [x, y] = this.projected(at),
      [across, down] = [WIDTH, HEIGHT].map((size) => (size * this.view.zoom) / 2);
    return x > across && y > down && x < this.svg.clientWidth - across && y < this.svg.clientHeight - down;
  }

  agentAt([x, y]) {
    return this.data.agents.findLast(
      ({ at }) => Math.abs(at[0] - x) <= WIDTH / 2 + 8 && Math.abs(at[1] - y) <= HEIGHT / 2,
    );
  }

  named(name) {
    return this.data.agents.find((agent) => agent.name === name);
  }

  // Gestures

  press(event) {
    if (event.button) return;
    const agent = this.named(event.target.closest(".agent")?.dataset.name),
      edge = event.target.closest(".edge");
    let kind = "pan";
    if (agent) kind = event.target.matches(".port") ? "wire" : "move";
    this.gesture = { kind, agent, start: this.onScreen(event), from: agent ? agent.at : [this.view.x, this.view.y] };
    this.svg.setPointerCapture(event.pointerId);
    this.selectedEdge = edge ? Number(edge.dataset.index) : null;
    if (kind === "move" && agent.name !== this.data.selected) {
      this.data.selected = agent.name;
      this.gesture.selects = true;
    }
    this.highlight();
  }

  drag(event) {
    if (!this.gesture) return;
    const { kind, agent, start, from } = this.gesture;
    const [dx, dy] = this.onScreen(event).map((value, axis) => value - start[axis]);
    if (Math.hypot(dx, dy) > LEAST_DRAG) this.gesture.moved = true;
    if (!this.gesture.moved) return;
    if (kind === "pan") {
      this.isViewMoved = true;
      this.setView({ zoom: this.view.zoom, x: from[0] + dx, y: from[1] + dy });
    } else if (kind === "move") {
      this.place(agent, [from[0] + dx / this.view.zoom, from[1] + dy / this.view.zoom]);
    } else {
      const point = this.inWorld(event),
        aimed = this.agentAt(point);
      this.gesture.hasLeftAgent ||= aimed !== agent;
      this.part(".wire").setAttribute("d", `M${agent.at[0] + WIDTH / 2},${agent.at[1]} L${point}`);
      this.highlight(aimed?.name);
    }
  }

  release(event) {
    if (!this.gesture) return;
    const { kind, agent, moved, hasLeftAgent, selects } = this.gesture,
      point = this.inWorld(event),
      target = this.agentAt(point);
    if (selects) this.send({ kind: "select", name: agent.name });
    if (kind === "move" && moved) this.send({ kind: "move", name: agent.name, at: agent.at });
    if (kind === "wire" && hasLeftAgent && target) this.send({ kind: "connect", ends: [agent.name, target.name] });
    if (kind === "wire" && hasLeftAgent && !target) this.send({ kind: "add", at: point, parent: agent.name });
    this.endGesture();
  }

  endGesture() {
    const waiting = this.afterGesture;
    this.gesture = this.afterGesture = null;
    this.part(".wire").removeAttribute("d");
    if (waiting) this.show(waiting);
    this.highlight();
  }

  place(agent, at) {
    agent.at = at.map(Math.round);
    this.part(".agents").children[this.data.agents.indexOf(agent)].setAttribute("transform", `translate(${agent.at})`);
    this.drawEdges();
  }

  doubleClick(event) {
    const point = this.inWorld(event),
      agent = this.agentAt(point);
    if (agent) this.rename(agent);
    else if (this.selectedEdge != null) this.editCondition(this.selectedEdge);
    else this.send({ kind: "add", at: point });
  }

  rename(agent) {
    this.ask("New name", "", agent.name, agent.at, (to) => this.send({ kind: "rename", name: agent.name, to }));
  }

  editCondition(index) {
    const { ends, when } = this.data.edges[index],
      label = this.part(".edges").children[index].querySelector("text");
    const at = ["x", "y"].map((axis) => Number(label.getAttribute(axis)));
    this.ask("Condition", "A label, or otherwise", when, at, (text) => this.send({ kind: "condition", ends, text }));
  }

  // A field on the drawing. `answered` gets its text, if that was changed.
  ask(ariaLabel, placeholder, value, at, answered) {
    const input = this.part(".typing"),
      [x, y] = this.projected(at);
    Object.assign(input, { hidden: false, ariaLabel, placeholder, value });
    Object.assign(input.style, { left: `${x}px`, top: `${y}px` });
    input.onkeydown = (event) => {
      event.stopPropagation(); // Streamlit has single-letter shortcuts, and cannot see that this is a text field.
      if (event.isComposing) return;
      if (event.key === "Escape") input.value = value;
      if (event.key === "Escape" || event.key === "Enter") this.svg.focus();
    };
    input.onblur = () => {
      input.onblur = null;
      input.hidden = true;
      if (input.value !== value) answered(input.value);
    };
    input.focus();
    input.select();
  }

  key(event) {
    const agent = this.named(this.data.selected),
      key = event.key.toLowerCase();
    const step = { arrowleft: [-20, 0], arrowright: [20, 0], arrowup: [0, -20], arrowdown: [0, 20] }[key];
    const opensField = key === "f2" || key === "enter";
    if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
      this.act(event.shiftKey || key === "y" ? "redo" : "undo");
    } else if (key === "delete" || key === "backspace") {
      if (!event.repeat) this.act("remove");
    } else if (opensField && this.selectedEdge != null) {
      this.editCondition(this.selectedEdge);
    } else if (opensField && agent) {
      this.rename(agent);
    } else if (step && agent) {
      this.place(agent, [agent.at[0] + step[0], agent.at[1] + step[1]]);
      this.send({ kind: "move", name: agent.name, at: agent.at });
    } else return;
    event.preventDefault();
  }

  act(name) {
    if (name === "fit") this.fit();
    else if (name === "in" || name === "out") this.zoomBy(name === "in" ? 1.25 : 0.8);
    else if (name === "remove" && this.selectedEdge != null)
      this.send({ kind: "disconnect", ends: this.data.edges[this.selectedEdge].ends });
    else if (name === "remove") this.send({ kind: "remove", name: this.data.selected });
    else if (name) this.send({ kind: name });
  }
}

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const root = parentElement.querySelector(".canvas");
  (root.canvas ??= new Canvas(parentElement)).receive(data, setTriggerValue);
}
