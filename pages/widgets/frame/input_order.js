// Makes every page take typing and clicks in the order in which they were made, and each of them once.
//
// Streamlit sends a field's text only when the field is left, and then draws the page again. A click that leaves the
// field therefore meets a button that is disabled, has moved, or still holds the old text, and a field that is drawn
// again under a new key loses its focus.

(() => {
  if (window.maproInputOrder) return;
  window.maproInputOrder = true;

  const FIELD = "[data-testid=stTextInput] input, [data-testid=stNumberInput] input, [data-testid=stTextArea] textarea";
  const CONTROL = "[data-testid^=stBaseButton], [data-testid=stPopoverButton], a[href]";
  const ACTION = "[data-testid=stBaseButton-primary], [data-testid=stBaseButton-secondary]";
  const START_MS = 1500; // A field whose text starts no script holds up a click for this long.
  const LONGEST_MS = 10000;
  const SETTLING_MS = 1500; // A new field may clear itself, or be drawn, this long after the script has ended.
  const UNSENT = "mapro-unsent-text";

  let typing = null; // The field with text that has not been sent, and what it held before.
  let sending = null; // Resolves once the page has been drawn from the text that was sent last.
  let pressed = null; // The control under a mouse button that went down while text was being sent.
  let focused = null;
  let drawnAt = -Infinity; // When the script that the last text started came to its end.
  let carried = null; // The text that was put into a new field, until that field has settled.
  let wasOnControl = false; // Whether the first click of a double click was.
  const held = new Set(); // The controls whose clicks are waiting.

  const on = (type, listener) => window.addEventListener(type, listener, true);
  const isField = (node) => node.matches?.(FIELD);
  const isSecret = (field) => field.type === "password" || field.autocomplete === "new-password";
  // Without the revision, such as --2, that a form adds when it replaces a field.
  const keyOf = (node) =>
    node
      .closest("[data-testid=stElementContainer]")
      ?.className.match(/st-key-\S+/)?.[0]
      .replace(/--\d+$/, "");
  const nameOf = (node) => node.getAttribute("aria-label") || node.textContent;
  const visible = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  const showBusy = () => document.documentElement.toggleAttribute("data-mapro-busy", Boolean(sending || held.size));

  // A button inside a component counts too, unless it is marked as one to be pressed again and again.
  function controlOf(event) {
    const inComponent = (node) => node.getRootNode() !== document && node.matches("button:not([data-repeats])");
    return event.composedPath().find((node) => node.matches && (node.matches(CONTROL) || inComponent(node)));
  }

  // A function that finds the node again, or its replacement if the page has been drawn again.
  function finderOf(node, selector) {
    const [key, name] = [keyOf(node), nameOf(node)];
    const namesakes = () => visible(selector).filter((other) => nameOf(other) === name);
    const [place, count] = [namesakes().indexOf(node), namesakes().length];
    return () => {
      if (node.isConnected && (key || nameOf(node) === name)) return node;
      const sameKey = key && visible(selector).find((other) => keyOf(other) === key);
      return sameKey || (namesakes().length === count ? namesakes()[place] : undefined);
    };
  }

  function pageDrawn() {
    const app = document.querySelector("[data-testid=stApp]");
    return new Promise((resolve) => {
      let hasStarted = false;
      const finish = () => {
        observer.disconnect();
        setTimeout(resolve, 30);
      };
      const observer = new MutationObserver(() => {
        if (app.dataset.testScriptState !== "notRunning") hasStarted = true;
        else finish();
      });
      observer.observe(app, { attributeFilter: ["data-test-script-state"] });
      setTimeout(() => {
        if (!hasStarted && app.dataset.testScriptState === "notRunning") finish();
      }, START_MS);
      setTimeout(finish, LONGEST_MS);
    });
  }

  function textSent(field) {
    if (typing?.field !== field) return;
    const hasChanged = field.value !== typing.before;
    typing = null;
    sessionStorage.removeItem(UNSENT);
    if (!hasChanged || field.closest("[data-testid=stForm]")) return;
    const drawn = pageDrawn().then(() => {
      if (sending === drawn) sending = null;
      drawnAt = performance.now();
      showBusy();
    });
    sending = drawn;
    showBusy();
  }

  function sendTyped() {
    const { field } = typing;
    textSent(field);
    field.blur();
  }

  // If the page refuses the text, the click is dropped, so that the refusal is seen and nothing acts on the old text.
  async function clickWhenDrawn({ control, find, refusalBefore }) {
    if (held.has(control)) return; // The second half of a double click.
    held.add(control);
    await new Promise((resolve) => setTimeout(resolve));
    while (sending) await sending;
    const refusal = document.querySelector("[data-mapro-refusal]")?.dataset.maproRefusal;
    if (!refusal || refusal === refusalBefore) find()?.click();
    held.delete(control);
    showBusy();
  }

  function press(control) {
    const refusalBefore = document.querySelector("[data-mapro-refusal]")?.dataset.maproRefusal;
    return { control, find: finderOf(control, CONTROL), box: control.getBoundingClientRect(), refusalBefore };
  }

  function swallow(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function type(field, text) {
    field.focus();
    typing = { field, before: field.value };
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, text);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // A field that has only just been drawn goes back to its own value once, with no event.
  function carry(field, text) {
    const mine = { field, text, own: field.value };
    carried = mine;
    type(field, text);
    const watch = setInterval(keepCarried, 20);
    setTimeout(() => {
      clearInterval(watch);
      if (carried === mine) carried = null;
    }, SETTLING_MS);
  }

  function keepCarried() {
    if (!carried || typing?.field !== carried.field) return;
    const { field, text, own } = carried;
    if (field.value === own && text !== own) type(field, text);
  }

  on("beforeinput", ({ target }) => {
    keepCarried();
    if (isField(target) && typing?.field !== target) typing = { field: target, before: target.value };
  });

  on("input", ({ target }) => {
    if (carried?.field === target) carried.text = target.value;
    if (typing?.field !== target || isSecret(target)) return;
    const unsent = { page: location.pathname, key: keyOf(target), before: typing.before, text: target.value };
    if (unsent.key) sessionStorage.setItem(UNSENT, JSON.stringify(unsent));
  });

  on("keydown", ({ key, target, ctrlKey, metaKey }) => {
    pressed = null;
    if (key === "Enter" && (target.tagName === "INPUT" || ctrlKey || metaKey)) textSent(target);
    // Escape closes a popover without leaving its field, which would lose the text.
    if (key === "Escape" && typing && target.closest("[data-testid=stPopoverBody]")) sendTyped();
  });

  on("focusin", ({ target }) => {
    const selector = isField(target) ? FIELD : CONTROL;
    focused = target.matches?.(selector) ? { node: target, find: finderOf(target, selector) } : null;
  });

  // A field that is being replaced loses its focus too, and then its text has not been sent.
  on("focusout", ({ target, relatedTarget }) => {
    // Streamlit does not send a password that is left for the button that reveals it.
    const widget = target.closest("[data-testid=stTextInput]:not([data-testid=stForm] *)");
    if (typing?.field === target && widget?.contains(relatedTarget)) {
      target.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    }
    if (relatedTarget) textSent(target);
    else
      queueMicrotask(() => {
        if (target.isConnected) textSent(target);
      });
  });

  on("pointerdown", (event) => {
    pressed = null;
    if (event.target !== focused?.node) focused = null;
    const control = event.button === 0 && !event.ctrlKey && !event.metaKey && controlOf(event);
    if (!control) return;
    if (typing) sendTyped();
    if (sending) pressed = press(control);
  });

  // Otherwise the second half of a double click selects whatever text has taken the button's place.
  on("mousedown", (event) => {
    if (event.detail < 2) wasOnControl = Boolean(controlOf(event));
    else if (wasOnControl) event.preventDefault();
  });

  on("pointerup", ({ clientX: x, clientY: y }) => {
    const box = pressed?.box;
    if (!box || x < box.left || x > box.right || y < box.top || y > box.bottom) return;
    clickWhenDrawn(pressed);
  });

  on("click", (event) => {
    if (!event.isTrusted) return;
    const control = controlOf(event);
    if (pressed || (control && event.detail > 1)) swallow(event);
    else if (control && sending) {
      swallow(event);
      clickWhenDrawn(press(control));
    }
    pressed = null;
  });

  // Streamlit keeps a number that is out of range in its field and does not send it, so a button would use the old one.
  on("click", (event) => {
    const [outOfRange] = visible("[data-testid=stNumberInput] input[aria-invalid=true]");
    if (!outOfRange || !controlOf(event)?.matches(ACTION)) return;
    swallow(event);
    outOfRange.focus();
  });

  let unsent = JSON.parse(sessionStorage.getItem(UNSENT));

  // Text that was being typed when the page was reloaded goes back, if its field still holds what it held then.
  function restoreUnsent() {
    const field = unsent.page === location.pathname && visible(FIELD).find((node) => keyOf(node) === unsent.key);
    if (!field || field.value !== unsent.before) return;
    const { text } = unsent;
    unsent = null;
    carry(field, text);
  }

  function restoreFocus() {
    const text = typing?.field === focused.node ? focused.node.value : null;
    const node = focused.find();
    if (node && text !== null) carry(node, text);
    else node?.focus();
  }

  new MutationObserver(() => {
    if (unsent && typing) unsent = null;
    if (unsent) restoreUnsent();
    const isRedrawn = sending || performance.now() - drawnAt < SETTLING_MS;
    if (isRedrawn && focused && !focused.node.isConnected && document.activeElement === document.body) restoreFocus();
  }).observe(document.body, { childList: true, subtree: true });
})();
