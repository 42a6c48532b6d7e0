// One row at a time, marked from the keyboard. The browser moves on at once, and never waits for Python.
//
// The outbox is kept in the tab's session storage, with any text that is being typed, so a reload or a restart of the
// server loses neither.

const STRIP_ROWS = 60;
const COMPOSING_KEY_CODE = 229; // Safari sends the key that ends a composed character with `isComposing` off.
const MARKS = { r: "right", w: "wrong", "-": "" };
const LOOKS = { right: ["good", "✓"], wrong: ["bad", "✕"], "": ["", ""] };
const OTHER_FIELDS = "input, textarea, select, [role=dialog], [role=listbox], [data-testid=stPopoverBody]";

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const root = parentElement.querySelector(".marking");
  const part = (selector) => root.querySelector(selector);
  const [article, form] = [part("article"), part("form")];
  const isNew = !root.state;
  if (isNew) {
    const { acts, ...stored } = JSON.parse(sessionStorage.getItem(data.name)) ?? {};
    root.state = { at: data.at, typing: null, ...stored };
    root.outbox = new Outbox(root, acts);
  }
  const { state, outbox } = root;
  const keep = () => sessionStorage.setItem(data.name, JSON.stringify({ ...state, acts: outbox.acts }));
  const ready = [...data.marks].flatMap((mark, place) => (mark in MARKS ? [place] : []));

  // What Python has of a row, under the acts that it has not yet taken.
  function rowAt(place) {
    const acts = outbox.acts.filter((act) => act.place === place).map((act) => act.fields);
    return Object.assign({ mark: MARKS[data.marks[place]] }, data.cards[place], ...acts);
  }

  function send(fields, to = state.at) {
    outbox.send({ place: state.at, fields, to });
    state.at = to;
    keep();
    draw();
  }

  const beside = (step) => ready[ready.indexOf(state.at) + step] ?? state.at;
  function nextUnmarked() {
    const isOpen = (place) => !rowAt(place).mark;
    return ready.find((place) => place > state.at && isOpen(place)) ?? ready.find(isOpen) ?? state.at;
  }

  function mark(fields) {
    state.ended = beside(1) === state.at;
    send(fields, beside(1));
  }
  // Once the last row is marked, one key too many changes nothing.
  function markUnlessEnded(verdict) {
    if (!state.ended) mark({ mark: verdict });
  }
  function unmark() {
    state.ended = false;
    send({ mark: "" });
  }
  function move(to) {
    state.ended = false;
    send({}, to);
  }

  function openForm(field) {
    const row = rowAt(state.at);
    const asInField = (text) => (text ?? "").replace(/\r\n?/g, "\n");
    const before = { correction: asInField(row.correction || row.output), comment: asInField(row.comment) };
    state.typing = { field, before, ...before };
    showForm();
  }

  function showForm() {
    form.hidden = false;
    for (const name of ["correction", "comment"]) form.elements[name].value = state.typing[name];
    form.elements[state.typing.field].focus();
    keep();
  }

  function closeForm() {
    state.typing = null;
    form.hidden = true;
    article.focus({ preventScroll: true });
    keep();
  }

  // A correction marks its row wrong, and so does a comment on a row that has no mark.
  function saveForm(then = mark) {
    const { before, ...typed } = state.typing;
    const changed = ["correction", "comment"].filter((name) => typed[name] !== before[name]);
    const fields = Object.fromEntries(changed.map((name) => [name, typed[name]]));
    if (fields.correction?.trim() || (changed.length && !rowAt(state.at).mark)) fields.mark = "wrong";
    closeForm();
    if (changed.length) then(fields);
  }

  const keys = {
    y: () => markUnlessEnded("right"),
    n: () => markUnlessEnded("wrong"),
    c: () => openForm("correction"),
    m: () => openForm("comment"),
    u: unmark,
    g: () => move(nextUnmarked()),
    t: () => part(".turns")?.toggleAttribute("open"),
    ArrowLeft: () => move(state.ended ? state.at : beside(-1)),
    ArrowRight: () => move(beside(1)),
  };

  function draw() {
    const row = rowAt(state.at);
    const unsaved = outbox.acts.filter((act) => Object.keys(act.fields).length).length;
    const end = state.ended ? "That was the last row: press ← to change it, or G for one with no mark." : "";
    part(".where").textContent = `Row ${(state.at + 1).toLocaleString("en")}`;
    part(".mark").textContent = row.mark || "not marked";
    part(".mark").className = `tag mark ${LOOKS[row.mark][0]}`;
    part(".saved").textContent = unsaved ? `Saving ${unsaved}…` : "Saved";
    const said = { "Corrected to": row.mark === "wrong" && row.correction, Comment: row.comment };
    const lines = Object.entries(said).flatMap(([title, text]) => (text ? [`${title}: ${text}`] : []));
    part(".remarks").textContent = [...lines, end].filter(Boolean).join("\n");
    const html = row.html ?? "<small>Loading…</small>";
    if (root.drawn !== html) {
      const wasOpen = part(".turns")?.open;
      part(".card").innerHTML = root.drawn = html;
      part(".turns")?.toggleAttribute("open", Boolean(wasOpen));
    }
    const first = ready.indexOf(state.at) - (ready.indexOf(state.at) % STRIP_ROWS);
    part(".strip").innerHTML = ready
      .slice(first, first + STRIP_ROWS)
      .map(stripCell)
      .join("");
  }

  function stripCell(place) {
    const [tone, sign] = LOOKS[rowAt(place).mark];
    return `<i class="${tone} ${place === state.at ? "here" : ""}" data-place="${place}" title="Row ${place + 1}">${sign}</i>`;
  }

  // What was typed is saved before a click leaves its row.
  function byPointer(action) {
    if (state.typing) saveForm(send);
    state.ended = false;
    action();
    if (!state.typing) article.focus({ preventScroll: true });
  }

  function onKey(event) {
    const [target] = event.composedPath();
    if (event.isComposing || event.keyCode === COMPOSING_KEY_CODE) return;
    if (form.contains(target)) return onFormKey(event);
    const action = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const isArrow = event.key.startsWith("Arrow");
    const isElsewhere = target.closest?.(OTHER_FIELDS) || (isArrow && target.closest?.("[role=tab]"));
    if (isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
    if (state.typing && event.key.length === 1) {
      form.elements[state.typing.field].focus(); // The letter goes into the open form.
      return event.stopPropagation();
    }
    if (!action || state.typing) return;
    event.preventDefault();
    event.stopPropagation(); // Streamlit has shortcuts of its own.
    if (!event.repeat || isArrow) action();
  }

  function onFormKey(event) {
    if (event.key !== "Tab") event.stopPropagation();
    const isInField = event.composedPath()[0].matches("textarea");
    if (event.key === "Escape") closeForm();
    if (!isInField || event.shiftKey || !["Enter", "Tab"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") saveForm();
    else form.elements[state.typing.field === "comment" ? "correction" : "comment"].focus();
  }

  root.onclick = ({ target }) => {
    const key = target.closest("[data-key]")?.dataset.key;
    if (key) byPointer(keys[key]);
  };
  part(".strip").onpointerdown = (event) => {
    event.preventDefault();
    const { place } = event.target.dataset;
    if (place) byPointer(() => move(Number(place)));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    saveForm();
  };
  form.onreset = closeForm;
  form.oninput = ({ target }) => {
    state.typing[target.name] = target.value;
    keep();
  };
  for (const field of form.querySelectorAll("textarea")) {
    // A correction starts as the output, selected, so that typing replaces it and an arrow key keeps it.
    field.onfocus = () => {
      state.typing.field = field.name;
      if (field.name === "correction" && field.value === state.typing.before.correction) field.select();
    };
  }

  outbox.receive(data.done, setTriggerValue);
  if (!ready.includes(state.at)) state.at = data.at;
  if (state.ended && beside(1) !== state.at) Object.assign(state, { ended: false, at: beside(1) });
  keep();
  draw();
  if (isNew && state.typing) showForm();
  else if (isNew) article.focus({ preventScroll: true });
  if (!outbox.acts.length && !data.cards[state.at]) send({});
  else if (isNew) outbox.flush();

  root.stopListening?.();
  window.addEventListener("keydown", onKey, true);
  root.stopListening = () => window.removeEventListener("keydown", onKey, true);
  return root.stopListening;
}
