// Shows blocks of HTML that Python has escaped, and sends back the acts that their buttons and forms name.

export default function ({ parentElement, data, setTriggerValue }) {
  const board = parentElement.querySelector(".board");
  const state = (board.state ??= { drawn: new Map(), outbox: [], last: 0 });
  state.outbox = state.outbox.filter((act) => act.id > data.done);
  board.style.maxHeight = data.height;
  draw(board, state, data.blocks);

  // An act is resent until Python says it is done, because quick ones replace each other on the way.
  function send(name, about, text = "") {
    state.last = Math.max(state.last + 1, data.done + 1, Date.now());
    state.outbox.push({ id: state.last, name, about, text, seen: data.revision });
    setTriggerValue("acts", [...state.outbox]);
  }

  function act(control, text) {
    const block = control.closest(".board > *");
    if (block.classList.contains("busy")) return;
    block.classList.toggle("busy", control.dataset.act !== "inspect");
    send(control.dataset.act, control.dataset.about.split(" ").map(Number), text);
    if (block.matches(".pending") && control.dataset.act !== "save") neighbour(board, block, 1, ".pending")?.focus();
  }

  board.onclick = ({ target }) => {
    const control = target.closest("button");
    if (control?.dataset.act) act(control);
    if (control?.dataset.opens) openForm(control.closest("article"), control.dataset.opens);
  };
  board.onsubmit = (event) => {
    event.preventDefault();
    act(event.target, event.target.elements[0].value);
  };
  board.onreset = ({ target }) => openForm(target.closest("article"), null);
  board.onkeydown = (event) => onKey(board, event);

  function onGraph({ target }) {
    const title = target.closest?.("g.node, g.edge")?.querySelector("title")?.textContent;
    if (title in data.links) send("open", [data.links[title]]);
  }
  state.forget?.();
  document.addEventListener("click", onGraph);
  return (state.forget = () => document.removeEventListener("click", onGraph));
}

// A block whose HTML is unchanged keeps its element, and with it the focus and whatever is being typed.
function draw(board, state, blocks) {
  const focused = board.getRootNode().activeElement?.closest(".board > *");
  const drawn = new Map();
  const first = state.drawn.keys().next().value;
  let refocus;
  for (const [key, html] of blocks) {
    const old = state.drawn.get(key);
    const element = old?.html === html ? old.element : document.createRange().createContextualFragment(html).firstChild;
    if (!state.outbox.length) element.classList.remove("busy");
    if (focused && old?.element === focused && element !== focused) refocus = element;
    drawn.set(key, { html, element });
  }
  for (const [key, { element }] of state.drawn) if (drawn.get(key)?.element !== element) element.remove();
  let next = board.firstChild;
  const fresh = !next;
  for (const { element } of drawn.values()) {
    if (element === next) next = next.nextSibling;
    else board.insertBefore(element, next);
  }
  state.drawn = drawn;
  (refocus?.querySelector(".inspected") ?? refocus)?.focus({ preventScroll: true });
  if (fresh || blocks[0]?.[0] !== first) board.scrollTop = board.querySelector(".marked")?.offsetTop ?? 0;
}

function openForm(card, name) {
  for (const form of card.querySelectorAll("form")) form.hidden = form.dataset.act !== name;
  const field = card.querySelector("form:not([hidden])")?.elements[0];
  (field ?? card).focus();
  if (field && field.type !== "number") field.setSelectionRange(field.value.length, field.value.length);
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
  if (form && event.key === "Escape") form.reset();
  if (!card || form || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const control = [...card.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key);
  if (step) neighbour(board, card, step, "[tabindex]")?.focus();
  control?.click();
  if (step || control) event.preventDefault();
}
