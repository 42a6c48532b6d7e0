// Sizing the viewer and its tables to the window.

// Take the rest of the window, so that nothing moves from one step to the next.
function fit({ root, state }) {
  let top = root.getBoundingClientRect().top;
  for (let above = root; above; above = above.parentElement ?? above.getRootNode().host) top += above.scrollTop;
  root.style.setProperty("--above", `${Math.round(top)}px`);
  fitTables(root, state.large ? [1, 0.9, 0.8, 0.7, 0.6] : [1, 0.9, 0.8]);
  fitPictures(root.querySelector(".pictures"), state.whole);
  root.querySelector('[data-toggles="whole"]').hidden = !root.querySelector('.pane[data-large="true"]');
}

// Where a step's tables are too tall, each term shows only its row in use. Where they are too wide, their cells narrow,
// and then the terms go above their product. The type shrinks last, and the rest scrolls.
function fitTables(root, scales) {
  const [body, tables, terms, equation] = [".body", ".tables", ".terms", ".equation"].map((part) =>
    root.querySelector(part),
  );
  const crowded = () =>
    terms && (tables.matches(".above") ? tables.scrollHeight : terms.offsetHeight) > tables.clientHeight + 1;
  const clipped = () => [...body.querySelectorAll(".scroll")].some((box) => box.scrollWidth > box.clientWidth + 1);
  for (const layout of ["", "above"]) {
    for (const scale of scales) {
      body.style.fontSize = `${scale}em`;
      tables.classList.remove("tight", "narrow");
      tables.classList.toggle("above", Boolean(terms && layout));
      if (terms) body.style.setProperty("--room", `${body.clientHeight - equation.offsetHeight}px`);
      tables.classList.toggle("narrow", clipped());
      tables.classList.toggle("tight", Boolean(terms && (layout || crowded())) && !body.querySelector(".asking"));
      if (terms) body.style.setProperty("--terms", `${terms.offsetHeight}px`);
      if (!crowded() && !clipped()) return;
    }
    if (!clipped()) return;
  }
}
