// Shows blocks of HTML that Python has escaped, and sends back the acts that their buttons and forms name.
// What is typed into a form is kept in the tab's session storage, until Python has taken it.

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const board = parentElement.querySelector(".board");
  const state = (board.state ??= { drawn: new Map(), outbox: new Outbox(board) });
  const { outbox } = state;
  board.dataset.name = data.name;
  board.style.maxHeight = data.height;

  // A button that is replaced between press and release gets no click, so drawing waits for the release.
  function update() {
    for (const taken of outbox.receive(data.done, setTriggerValue)) {
      if (!data.refused.includes(taken.id)) dropDraft(board, taken);
    }
    draw(board, state, data);
    state.seen = data.revision;
  }
  function release() {
    if (state.pressed) setTimeout(update);
    state.pressed = false;
  }
  board.onpointerdown = ({ target }) => {
    state.pressed = Boolean(target.closest("button"));
  };
  if (!state.pressed) update();

  const send = (sent) => outbox.send({ text: "", row: "", typing: [], ...sent, seen: state.seen });

  function act(control, form) {
    const block = blockOf(control);
    const name = control.dataset.act;
    const about = numbers(`${(form ?? control).dataset.about ?? ""} ${form?.querySelector("select")?.value ?? ""}`);
    const typed = form
      ? { text: fieldOf(form).value, draft: draftName(board, form) }
      : { text: control.dataset.text ?? "" };
    // A second press of the same button is dropped while the first is on its way.
    const identity = [name, block.key, about, control.dataset.text].join("/");
    if (outbox.acts.some((sent) => sent.identity === identity)) return;
    if (block.matches("article")) block.classList.add("busy");
    send({ name, about, identity, row: block.dataset.row ?? "", typing: cardsBeingTyped(board, form), ...typed });
    if (block.matches(".pending") && ["accept", "veto", "edit"].includes(name))
      neighbour(board, block, 1, ".pending")?.focus();
  }

  board.onclick = ({ target }) => {
    const control = target.closest("button");
    if (!control) return;
    const { act: name, opens, jump } = control.dataset;
    if (name && !control.form) act(control);
    if (opens !== undefined) openForm(board, blockOf(control), opens);
    if (jump) reveal(board, state.drawn.get(jump).element);
  };
  board.onsubmit = (event) => {
    event.preventDefault();
    act(event.submitter, event.target);
  };
  board.oninput = ({ target }) => keepDraft(board, target.form);
  board.onreset = ({ target }) => setTimeout(() => keepDraft(board, target));
  board.onkeydown = (event) => onKey(board, event);
  board.onpointerover = board.onfocusin = ({ target }) => fadeGraph(data.links, target.closest("[data-shapes]"));
  board.onpointerleave = () => fadeGraph(data.links, null);

  function onGraph({ target }) {
    const title = target.closest?.("g.node, g.edge")?.querySelector("title")?.textContent;
    if (title in data.links) send({ name: "fault", about: [data.links[title]] });
  }
  state.stopListening?.();
  const listening = new AbortController();
  const listeners = { click: onGraph, pointerup: release, pointercancel: release };
  for (const [type, listener] of Object.entries(listeners)) document.addEventListener(type, listener, listening);
  state.stopListening = () => listening.abort();
  return state.stopListening;
}

const blockOf = (element) => element.closest(".board > *");
const fieldOf = (form) => form.querySelector("input, textarea");
const numbers = (text) => text.split(" ").filter(Boolean).map(Number);

// A block whose HTML is unchanged keeps its element. One that is redrawn gets back its focus, typing and open folds.
function draw(board, state, { blocks, view }) {
  const active = board.getRootNode().activeElement;
  const drawn = new Map();
  let refocus;
  for (const [key, html] of blocks) {
    const old = state.drawn.get(key);
    const element = old?.html === html ? old.element : blockElement(board, key, html, old?.element);
    if (!state.outbox.acts.length) element.classList.remove("busy");
    if (old?.element.contains(active)) refocus = old.element === element ? active : counterpart(active, element);
    drawn.set(key, { html, element });
  }
  for (const [key, { element }] of state.drawn) if (drawn.get(key)?.element !== element) element.remove();
  let next = board.firstChild;
  for (const { element } of drawn.values()) {
    if (element === next) next = next.nextSibling;
    else board.insertBefore(element, next);
  }
  state.drawn = drawn;
  refocus?.focus({ preventScroll: true });
  if (state.view !== view) board.scrollTop = 0;
  state.view = view;
}

function blockElement(board, key, html, old) {
  const element = document.createRange().createContextualFragment(html).firstChild;
  element.key = key;
  const folds = element.querySelectorAll("details");
  const before = old?.querySelectorAll("details");
  if (before?.length === folds.length) folds.forEach((fold, place) => (fold.open = before[place].open));
  for (const form of element.querySelectorAll("form")) {
    const draft = JSON.parse(sessionStorage.getItem(draftName(board, form, key)));
    if (!draft) continue;
    form.hidden = !draft.open;
    if (draft.typed) fieldOf(form).value = draft.text;
    if (draft.choice) form.querySelector("select").value = draft.choice;
  }
  return element;
}

// Where the focus goes in a block that has been redrawn.
function counterpart(active, block) {
  const form = active.form && block.querySelector(`form[data-name="${active.form.dataset.name}"]:not([hidden])`);
  if (form && typeof active.selectionStart === "number")
    fieldOf(form).setSelectionRange(active.selectionStart, active.selectionEnd);
  if (form) return fieldOf(form);
  const sameButton = block.matches("nav") ? block.querySelector(`[data-act="${active.dataset.act}"]`) : null;
  return block.querySelector(".inspected") ?? sameButton ?? block;
}

function draftName(board, form, key = blockOf(form).key) {
  return `${board.dataset.name}/${key}/${form.dataset.name}`;
}

function keepDraft(board, form) {
  const { value, defaultValue } = fieldOf(form);
  const draft = {
    open: !form.hidden,
    typed: value !== defaultValue,
    text: value,
    choice: form.querySelector("select")?.value,
  };
  if (draft.open || draft.typed) sessionStorage.setItem(draftName(board, form), JSON.stringify(draft));
  else sessionStorage.removeItem(draftName(board, form));
}

// Forget the text of an act that Python has taken, unless more has been typed since it was sent.
function dropDraft(board, act) {
  if (!act.draft || JSON.parse(sessionStorage.getItem(act.draft))?.text !== act.text) return;
  sessionStorage.removeItem(act.draft);
  for (const form of board.querySelectorAll("form")) {
    if (draftName(board, form) !== act.draft) continue;
    if (form.matches(":focus-within")) blockOf(form).focus({ preventScroll: true });
    if (!("keepsText" in form.dataset)) fieldOf(form).value = fieldOf(form).defaultValue;
    form.hidden = true;
    keepDraft(board, form);
  }
}

// The cards with an open form that holds unsent text, so that a decision on many cards can leave them alone.
function cardsBeingTyped(board, sent) {
  const prefix = `${board.dataset.name}/card-`;
  return Object.entries(sessionStorage)
    .filter(([name]) => name.startsWith(prefix) && !(sent && name === draftName(board, sent)))
    .filter(([, stored]) => JSON.parse(stored).open && JSON.parse(stored).typed)
    .map(([name]) => parseInt(name.slice(prefix.length)));
}

function openForm(board, block, name) {
  for (const form of block.querySelectorAll("form")) {
    form.hidden = form.dataset.name !== name;
    keepDraft(board, form);
  }
  const form = block.querySelector("form:not([hidden])");
  const field = form && fieldOf(form);
  (field ?? block).focus();
  form?.scrollIntoView({ block: "nearest" });
  if (field && field.type !== "number") field.setSelectionRange(field.value.length, field.value.length);
}

function reveal(board, block) {
  board.scrollTop = block.offsetTop - board.firstChild.offsetHeight;
  block.focus({ preventScroll: true });
}

// Fade the shapes of the page's graph that have nothing to do with this block.
function fadeGraph(links, block) {
  if (!Object.keys(links).length) return;
  const own = block?.dataset.shapes.split(" ");
  for (const shape of document.querySelectorAll("g.node, g.edge")) {
    shape.style.opacity = !own || own.includes(shape.querySelector("title").textContent) ? "" : 0.25;
  }
}

function neighbour(board, card, step, selector) {
  const cards = [...board.querySelectorAll("article")].filter((other) => other === card || other.matches(selector));
  return cards[cards.indexOf(card) + step];
}

function onKey(board, event) {
  const card = event.target.closest("article");
  const form = event.target.closest("form");
  // Streamlit's own shortcuts cannot see that a field inside this component has the focus.
  if (form && event.key !== "Tab") event.stopPropagation();
  if (form && event.key === "Escape") openForm(board, blockOf(form), "");
  if (!card || form || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const control = [...card.querySelectorAll("[data-key]")].find(
    (button) => button.dataset.key === event.key && button.checkVisibility(),
  );
  if (step) neighbour(board, card, step, "[tabindex]")?.focus();
  if (!event.repeat) control?.click();
  if (step || control) event.preventDefault();
}
