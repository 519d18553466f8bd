// Where a label is given. All that is typed goes into one box, so no letter is ever a command.

import { choiceList, keyed } from "./choices.js";
import { el, key } from "./dom.js";
import { amount } from "./format.js";
import { character, isComposing, isTyping } from "./gestures.js";
import { state } from "./server.js";

/**
 * `choose` is given a label as text and the gesture, and tells whether it was saved. `accept` is
 * given an Enter in the empty box. Without `keys`, a key only finds its class, and takes Enter.
 */
export function picker({ signal, choose, accept = null, keys = true }) {
  const { numeric } = state.job;
  const input = el("input", {
    type: "text",
    dir: "auto",
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 200,
    inputmode: numeric && "decimal",
  });
  const hint = el("p.aside.prompt", { "aria-live": "polite" });
  const tell = (text) => (hint.textContent = text);
  const list = numeric ? null : choiceList({ signal, input, give, tell });
  const node = numeric ? numberForm() : el("div.picker", input, hint, list.node);
  let began = null;
  let pause = null;

  function numberForm() {
    const { range } = state.job;
    const save = el("button.primary", { type: "button", onclick: enter }, "Save", key("↵"));
    const span = range && `from ${amount(range[0])} to ${amount(range[1])}`;
    const unit = range && el("p.aside", `The labels in your file run ${span}.`);
    return el("div.picker", el("div.number", input, save), hint, unit);
  }

  /** Text that was typed is put back if it is not saved, and then needs only another Enter. */
  async function give(label, gesture) {
    const typed = input.value;
    const own = gesture ?? { kind: keyed(typed) ? "key" : "text", began };
    clear();
    if ((await choose(label, own)) || own.kind !== "text" || input.value) return;
    input.value = typed;
    list?.search();
  }

  async function enter(event) {
    const typed = input.value;
    clearTimeout(pause);
    began ??= event.timeStamp;
    if (numeric) return typed.trim() && give(typed);
    const label = await list.entered(event.shiftKey);
    if (input.value !== typed) return;
    if (label !== null) return give(label);
    if (typed.trim()) return;
    began = null;
    accept?.({ kind: "enter", began: event.timeStamp });
  }

  /** With `mayBeKey`, the text has just grown by a character. */
  function changed(time, mayBeKey) {
    clearTimeout(pause);
    tell("");
    began = input.value ? (began ?? time) : null;
    const found = mayBeKey && input.classList.contains("keys") && !numeric && keyed(input.value);
    if (found && found.wait === 0) return give(found.name);
    if (found && found.wait < Infinity) pause = setTimeout(() => give(found.name), found.wait);
    list?.search();
  }

  /** For a character that was typed while the focus was elsewhere. */
  function type(text, time) {
    input.focus({ preventScroll: true });
    input.value += text;
    changed(time, true);
  }

  function useKeys(wanted) {
    input.classList.toggle("keys", wanted);
    let prompt = wanted ? "Press a key, or type a class" : "Type a class, then press Enter";
    if (numeric) prompt = "Type a number";
    else if (!state.job.classes.length) prompt = "Type the first class, then press Enter";
    input.placeholder = prompt;
    input.setAttribute("aria-label", prompt);
  }

  function clear() {
    clearTimeout(pause);
    [input.value, began] = ["", null];
    useKeys(keys);
    tell("");
    list?.search();
  }

  function onKey(event) {
    const { target, timeStamp } = event;
    const here = node.offsetParent && target.closest("dialog") === node.closest("dialog");
    if (!here || event.defaultPrevented || isComposing(event)) return;
    const own = target === input;
    const typed = isTyping(event) ? null : character(event);
    const move = own && { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (typed === "/") {
      useKeys(false);
      input.focus();
    } else if (typed && (own || typed !== " ")) {
      if (typed !== " ") type(typed, timeStamp);
    } else if (event.key === "Enter" && (own || target.matches("body, main, article"))) {
      enter(event);
    } else if (event.key === "Escape" && (input.value || !node.closest("dialog"))) {
      clear();
    } else if (move && list) {
      clearTimeout(pause);
      list.move(move);
    } else return;
    event.preventDefault();
  }

  input.addEventListener("input", (event) => {
    changed(event.timeStamp, event.inputType === "insertText" && !event.isComposing);
  });
  input.addEventListener("compositionend", (event) => changed(event.timeStamp, true));
  input.addEventListener("click", () => useKeys(false));
  document.addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", () => clearTimeout(pause));
  clear();

  function draw(marks) {
    useKeys(input.classList.contains("keys"));
    list?.draw(marks);
  }

  return { node, input, type, clear, tell, draw };
}
