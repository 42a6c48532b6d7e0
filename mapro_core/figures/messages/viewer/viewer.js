// The message-passing viewer. It steps through a walkthrough that Python worked out, and solves nothing itself.

const PHASES = {
  start: "The rewards",
  up: "Upward pass",
  root: "Root belief",
  down: "Downward pass",
  result: "The answer",
};
const PLAY_MS = 1800;

function stepBody(view, frame, asking) {
  const { walkthrough, state } = view;
  if (frame.phase === "result") return [h("div.tables", {}, ranking(walkthrough))];
  if (frame.phase === "start") {
    const hint = walkthrough.rewards.length
      ? null
      : "There are too many tables to show at once. Step forward, or click an agent.";
    const kind = (wanted) =>
      h(
        "div.overview",
        {},
        walkthrough.rewards.filter((g) => g.kind === wanted).map((g) => termTable(view, g)),
      );
    const help = `${view.onEdit ? "Type over any reward and every step is worked out again. " : ""}The arrow keys step.`;
    return [h("div.tables.stacked", {}, hint, kind("own"), kind("handoff")), h("p.muted", {}, help)];
  }
  const calculation = walkthrough.calculations[frame.agent];
  const row = frame.phase === "up" ? (state.row ?? (view.teaching ? 0 : calculation.row)) : calculation.row;
  const column = frame.phase === "up" ? calculation.pointers[row] : walkthrough.agents[frame.agent].chosen;
  const terms = calculation.terms.map((term) =>
    termTable(view, term, asking ? [] : [termRow(term, calculation.product, row), column]),
  );
  const question = frame.phase === "down" ? choiceQuestion : numbersQuestion;
  const shown = calculation.product.rows.length;
  return [
    h(
      "div.tables",
      {},
      h("div.terms", {}, terms),
      h(
        `div.outcome.${frame.phase}`,
        { marks: { asking } },
        asking ? question(view, calculation, frame.phase) : productTable(view, calculation, frame.phase, row),
        shown < calculation.total &&
          h("p.muted", {}, `${shown} of ${calculation.total.toLocaleString("en")} rows, around the one that wins.`),
        !asking && frame.phase === "up" && h("p.muted", {}, "Winners are boxed. Click a row for its numbers."),
        state.answers.get(state.step) && state.predict && h("p.feedback.right", { role: "status" }, "✓ Right."),
      ),
    ),
    equation(walkthrough, calculation, frame.phase, row, asking),
  ];
}

// Built once, so that a click never meets a button that has been replaced. `root.view` is the walkthrough now shown.
function controls(root) {
  const { state } = root;
  const button = (text, title, onclick) => h("button", { title, onclick }, text);
  const toggle = (text, key, title) => {
    const element = button(text, title, () => root.view.change({ [key]: !state[key] }));
    element.dataset.toggles = key;
    return element;
  };
  const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
  return h(
    "div.controls",
    {},
    h(
      "button.back",
      { "data-repeats": "", title: "Left arrow", onclick: () => root.view.go(state.step - 1) },
      "← Back",
    ),
    h(
      "button.forward.primary",
      { "data-repeats": "", title: "Right arrow", onclick: () => root.view.go(state.step + 1) },
      "Forward →",
    ),
    h("button.play", { onclick: () => root.view.play(!state.playing) }),
    h("input.scrub", {
      type: "range",
      min: 0,
      "aria-label": "Step",
      oninput: ({ target }) => root.view.go(Number(target.value)),
    }),
    h("span.position"),
    h("span.caveat"),
    toggle("Predict first", "predict", "Work each step out before you see it"),
    h("button.reset", { onclick: () => root.view.onEdit({}) }, "Reset tables"),
    toggle("Whole graph", "whole", "Shrink the pictures to fit"),
    toggle("Large type", "large", "For a projector"),
    document.fullscreenEnabled && button("Full screen", null, fullScreen),
  );
}

// An edit redraws the step while the learner may already be typing in the next cell, which must carry on undisturbed.
function replaceBody({ root, state }, parts) {
  const same = state.drawn === state.step;
  const typing = root.getRootNode().activeElement;
  const { value, defaultValue, selectionStart, selectionEnd } = typing ?? {};
  const scrolled = same ? root.querySelector(".tables")?.scrollTop : 0;
  state.drawing = true;
  root.querySelector(".body").replaceChildren(...parts);
  Object.assign(state, { drawing: false, drawn: state.step });
  root.querySelector(".tables").scrollTop = scrolled;
  const redrawn = [...root.querySelectorAll("[data-focus]")].find(
    (input) => input.dataset.focus === typing?.dataset.focus,
  );
  if (!same || !redrawn) return;
  redrawn.focus();
  if (value !== defaultValue) redrawn.value = value;
  redrawn.setSelectionRange(selectionStart, selectionEnd);
}

function draw(view) {
  const { root, state, walkthrough } = view;
  const frame = walkthrough.frames[state.step];
  const asking = Boolean(state.predict && frame.question && !state.answers.has(state.step));
  const find = (selector) => root.querySelector(selector);
  root.classList.toggle("large", state.large);
  for (const toggle of root.querySelectorAll("[data-toggles]"))
    toggle.setAttribute("aria-pressed", state[toggle.dataset.toggles]);
  find(".back").disabled = state.step === 0;
  find(".forward").disabled = state.step === walkthrough.frames.length - 1;
  find(".play").textContent = state.playing ? "Pause" : "Play";
  Object.assign(find(".scrub"), { max: walkthrough.frames.length - 1, value: state.step });
  Object.assign(find(".caveat"), { textContent: view.caveat, hidden: !view.caveat });
  find('[data-toggles="predict"]').hidden = !view.teaching;
  find(".reset").hidden = Object.keys(view.edits).length === 0;
  find(".position").textContent = `${state.step + 1} / ${walkthrough.frames.length}`;
  find(".phase").textContent = PHASES[frame.phase];
  find(".sentence").textContent = asking ? frame.question : frame.sentence;
  find(".note").textContent = asking ? "" : frame.note;
  replaceBody(view, stepBody(view, frame, asking));
  light(find(".pictures"), walkthrough, state.step, asking);
  fit(view);
  for (const row of root.querySelectorAll(".grid tr.current")) {
    const box = row.closest(".scroll");
    box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }
}

const OWN_KEYS =
  'input:not(.scrub, [type="checkbox"]), textarea, select, [role="slider"], [role="dialog"], [role="listbox"]';

function onKey(view, event) {
  const typing = event.composedPath()[0].closest?.(OWN_KEYS);
  if (typing || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const { step } = view.state;
  // A presenter's clicker sends Page Up and Page Down.
  const to = {
    ArrowRight: step + 1,
    PageDown: step + 1,
    ArrowLeft: step - 1,
    PageUp: step - 1,
    Home: 0,
    End: Infinity,
  }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  event.stopPropagation();
  view.go(to);
}

// Show `walkthrough` in `root`. Called again with the same `topic`, it keeps its place. `root.stop()` ends it.
// `network` names the tables that `edits` belong to.
// `caveat` is shown in full screen, which hides the page's own labels.
function showWalkthrough(root, walkthrough, options = {}) {
  root.whenReleased ??= clickGuard(root);
  root.whenReleased(() => mountWalkthrough(root, walkthrough, options));
}

// A press that ends an edit has the walkthrough worked out again. If the answer replaced the pressed element before the
// button came up, there would be no click. The function that this returns runs its argument once no press is open.
function clickGuard(root) {
  let pressed = false;
  let waiting = null;
  const release = () => {
    pressed = false;
    waiting?.();
    waiting = null;
  };
  root.addEventListener("pointerdown", ({ button }) => {
    if (button !== 0) return;
    pressed = true;
    const listening = new AbortController();
    const end = () => {
      listening.abort();
      setTimeout(release);
    };
    for (const type of ["pointerup", "pointercancel"])
      window.addEventListener(type, end, { signal: listening.signal, capture: true });
  });
  return (action) => {
    if (pressed) waiting = action;
    else action();
  };
}

// What the controls and the keys can do with a view.
function addActions(view) {
  const { root, state } = view;
  const last = view.walkthrough.frames.length - 1;
  view.change = (changes) => {
    Object.assign(state, changes);
    draw(view);
  };
  view.go = (step) => view.change({ step: Math.max(0, Math.min(step, last)), row: null });
  view.pickRow = (row) => view.change({ row });
  view.reveal = (right) => view.change({ answers: state.answers.set(state.step, right) });
  const tick = () => {
    view.go(state.step + 1);
    if (state.step === last || root.querySelector(".asking")) view.play(false);
  };
  view.restartTimer = () => {
    clearInterval(state.timer);
    if (state.playing) state.timer = setInterval(tick, PLAY_MS);
  };
  view.play = (on) => {
    state.playing = on;
    view.restartTimer();
    view.go(on ? (state.step + 1) % (last + 1) : state.step);
  };
}

function mountWalkthrough(
  root,
  walkthrough,
  { topic = "", network = "", teaching = false, caveat = null, edits = {}, onEdit = null },
) {
  root.stop?.();
  const state = (root.state ??= { large: false, whole: false, predict: false });
  if (state.topic !== topic) Object.assign(state, { topic, step: 0, playing: false });
  if (state.network !== network) Object.assign(state, { network, row: null, typed: edits });
  const tables = JSON.stringify([network, edits]);
  if (state.tables !== tables) Object.assign(state, { tables, answers: new Map(), guesses: {} });
  state.step = Math.min(state.step, walkthrough.frames.length - 1);
  // `edits` are those that the walkthrough holds, and `state.typed` also has any that are still on their way.
  const edit = (typed) => {
    state.typed = typed;
    onEdit(typed);
  };
  const view = { root, walkthrough, state, teaching, caveat, edits, onEdit: onEdit ? edit : null };
  root.view = view;
  addActions(view);
  const goToAgent = (agent) => view.go(walkthrough.frames.findIndex((frame) => frame.agent === agent));
  if (!root.firstChild) {
    const telling = h("p.telling", { "aria-live": "polite" }, h("b.phase"), " ", h("span.sentence"));
    root.append(
      controls(root),
      h("div.stage", {}, h("div.pictures"), h("div.step", {}, telling, h("p.note"), h("div.body"))),
    );
  }
  const isSmall = ({ total: rows, product }) => rows <= 4 && product.cells[0].length <= 3;
  root.classList.toggle("roomy", walkthrough.calculations.every(isSmall));
  root.querySelector(".pictures").replaceWith(pictures(walkthrough, goToAgent));
  draw(view);
  view.restartTimer();
  const listening = new AbortController();
  document.addEventListener("keydown", (event) => onKey(view, event), { signal: listening.signal, capture: true });
  const resizing = new ResizeObserver(() => requestAnimationFrame(() => fit(view)));
  resizing.observe(root);
  root.stop = () => {
    listening.abort();
    resizing.disconnect();
    clearInterval(state.timer);
  };
}
