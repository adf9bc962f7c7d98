// Builds elements. A string child always becomes a text node, so no data is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", { href, onclick }, "Text")`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

/** Replaces the children. If the focus was on a link or a `data-key`, its successor gets it. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const key = focused && (focused.dataset.key ?? focused.getAttribute("href"));
  element.replaceChildren(...present(children));
  if (key) withKey(element, key)?.focus({ preventScroll: true });
  return element;
}

export const withKey = (within, key) =>
  within.querySelector(`[data-key="${CSS.escape(key)}"], [href="${CSS.escape(key)}"]`);

let lastId = 0;
export const newId = () => `part-${++lastId}`;

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name === "class") classes.push(...value.split(" ").filter(Boolean));
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  element.append(...present(rest));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((one) => one != null && one !== false && one !== "");
