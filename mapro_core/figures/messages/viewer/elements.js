// Building the page. Text only ever goes in as text nodes, so markup in a name stays text.

// `tag` may have classes, as in "div.title". The attribute `marks` adds each of its keys that is true as a class.
function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (key === "marks") element.classList.add(...Object.keys(value).filter((mark) => value[mark]));
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

const between = (parts, separator) => parts.flatMap((part, i) => (i ? [separator, part] : [part]));

const agentName = (agent) => h("span.name", { style: `--agent: ${agent.colour}`, title: agent.name }, agent.name);

// A typed number, with a point or a comma. NaN for anything else.
const typedNumber = (text) =>
  /^\s*(\d+[.,]?\d*|[.,]\d+)(e-?\d+)?\s*$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
