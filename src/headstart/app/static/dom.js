// Elements are only ever built from nodes and strings, so that a cell cannot become markup.

import { isComposing } from "./gestures.js";

export const CONTROL = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl+";

export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return filled(node, children);
}

export function svg(tag, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), children);
}

function filled(node, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

/** Replaces the children. Whatever is false or null is passed over. */
export function fill(node, ...children) {
  node.replaceChildren(
    ...children.flat(Infinity).filter((child) => child !== false && child != null),
  );
  return node;
}

/** Draws again only if `data` has changed, and puts the focus back on the control that had it. */
export function redraw(node, data, draw) {
  const key = JSON.stringify(data);
  if (node.drawn === key) return;
  node.drawn = key;
  const controls = () => [...node.querySelectorAll("button, a, input, select")];
  const focused = controls().indexOf(document.activeElement);
  fill(node, draw(data));
  controls()[focused]?.focus({ preventScroll: true });
}

export const button = (text, onclick, kind = "plain", attributes = {}) =>
  el(`button.${kind}`, { type: "button", onclick, ...attributes }, text);

export const key = (text) => el("kbd", { "aria-hidden": "true" }, text);

export const undoButton = (onclick) =>
  button(["Undo", key(`${CONTROL}Z`)], onclick, "plain", {
    "aria-keyshortcuts": "Control+Z Meta+Z",
  });

export function field(text, control) {
  control.id ||= crypto.randomUUID();
  return el("div.field", el("label", { for: control.id }, text), control);
}

export const warning = (...content) => el("p.warning", content);

/** `options` are pairs of a value and its text, or of a group's name and such pairs. */
export function select(options, value, onchange, attributes = {}) {
  const option = ([name, text]) =>
    Array.isArray(text)
      ? el("optgroup", { label: name }, text.map(option))
      : el("option", { value: name }, text);
  const node = el("select", attributes, options.map(option));
  node.value = value;
  if (onchange) node.addEventListener("change", () => onchange(node.value));
  return node;
}

export function table(names, rows, kind = "plain") {
  const head = el(
    "thead",
    el(
      "tr",
      names.map((name) => el("th", { scope: "col" }, name)),
    ),
  );
  const body = rows.map(([first, ...cells]) =>
    el(
      "tr",
      el("th", { scope: "row" }, first),
      cells.map((cell) => el("td", el("bdi", cell))),
    ),
  );
  return el("div.scroll", el(`table.${kind}`, head, el("tbody", body)));
}

export function activityBar({ title, done, total }) {
  const bar = el("progress", { "aria-label": title, max: total || 1, value: total ? done : null });
  return el(
    "span.activity",
    bar,
    total ? `${title}: ${Math.round((100 * done) / total)}%` : `${title}…`,
  );
}

/** A modal dialog, which is removed once it has closed. Esc and ✕ first ask `mayLeave`. */
export function openDialog(title, content, kind = "plain", mayLeave = null) {
  const leave = async () => (!mayLeave || (await mayLeave())) && dialog.close();
  const close = button("✕", leave, "quiet", { "aria-label": "Close" });
  const dialog = el(
    `dialog.${kind}`,
    { "aria-label": title },
    el("header", el("h2", title), close),
    content,
  );
  // A browser lets a page refuse the "cancel" event only once in a row.
  const onKey = (event) => {
    const isTopmost = [...document.querySelectorAll("dialog[open]")].at(-1) === dialog;
    if (event.key !== "Escape" || !isTopmost || isComposing(event)) return;
    event.preventDefault();
    if (!event.repeat) leave();
  };
  if (mayLeave) document.addEventListener("keydown", onKey);
  dialog.addEventListener("close", () => {
    document.removeEventListener("keydown", onKey);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Whether the user agrees, or null if it is only closed. A stray Enter declines. */
export function ask(title, text, yes, no) {
  return new Promise((resolve) => {
    const decline = button(no, () => dialog.close("no"));
    const choices = el(
      "div.actions",
      button(yes, () => dialog.close("yes"), "primary"),
      decline,
    );
    const dialog = openDialog(title, [el("p", text), choices]);
    dialog.addEventListener("close", () =>
      resolve(dialog.returnValue ? dialog.returnValue === "yes" : null),
    );
    decline.focus();
  });
}
