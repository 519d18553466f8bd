// Where a label is given. All that is typed goes into one box, so no letter is ever a command.

import { choiceList, folded, keyed } from "./choices.js";
import { button, el, key } from "./dom.js";
import { amount } from "./format.js";
import { character, clickOf, isComposing, isTyping } from "./gestures.js";
import { state } from "./server.js";
import { labelOf, namesIn, NO_TAGS, noun } from "./tags.js";

/**
 * `choose` is given a label as text and the gesture, and tells whether it was saved. `accept` is
 * given an Enter in the empty box. Without `keys`, a key only finds its class, and takes Enter.
 * A tag is only ticked or unticked, and Enter in the empty box chooses those that are ticked.
 */
export function picker({ signal, choose, accept = null, keys = true }) {
  const { numeric, tags } = state.job;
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
  const ticked = new Set();
  const list = numeric ? null : choiceList({ signal, input, give, tell, ticked });
  const summary = el("bdi");
  const onSave = (event) => choose(labelOf(ticked), clickOf(event));
  const saveTags = tags && button([summary, key("↵")], onSave, "primary.save-tags");
  const node = numeric ? numberForm() : el("div.picker", input, hint, list.node, saveTags);
  let began = null;
  let pause = null;
  // Until the tags are "changed", a late guess may tick some. "blank" ones are not yet an answer.
  let ticks = "blank";

  /** The tags to begin a row with. A `late` guess gives way to what the user has done. */
  function tick(label, late = false) {
    if (!tags || (late && ticks === "changed")) return;
    ticked.clear();
    for (const name of namesIn(label)) ticked.add(name);
    ticks = label === null ? "blank" : "given";
    draw();
  }

  /** The known tags that a text lists, or null unless it lists only such. */
  function listed(text) {
    const known = [NO_TAGS, ...state.job.classes, ...ticked];
    const find = (typed) => known.find((own) => folded(own) === folded(typed));
    const parts = find(text) ? [text] : text.split(/[;|,]/).filter((part) => part.trim());
    return parts.length > 0 && parts.every(find) ? parts.map(find) : null;
  }

  function toggle(text) {
    const parts = text.split(/[;|]/).filter((part) => part.trim());
    for (const name of listed(text) ?? parts.flatMap((part) => listed(part) ?? part.trim())) {
      if (name === NO_TAGS) ticked.clear();
      else if (!ticked.delete(name)) ticked.add(name);
    }
    ticks = "changed";
    clear();
    draw();
    // On the button that was clicked, Enter would untick it again.
    if (!matchMedia("(pointer: coarse)").matches) input.focus({ preventScroll: true });
  }

  /** Enter may be meant for a guess, so a row that shows none is not saved empty at once. */
  function enterTags(gesture) {
    if (ticks !== "blank") return choose(labelOf(ticked), gesture);
    ticks = "changed";
    tell("No tag is ticked. Press Enter again to save it so.");
  }

  function numberForm() {
    const { range } = state.job;
    const save = el("button.primary", { type: "button", onclick: enter }, "Save", key("↵"));
    const span = range && `from ${amount(range[0])} to ${amount(range[1])}`;
    const unit = range && el("p.aside", `The labels in your file run ${span}.`);
    return el("div.picker", el("div.number", input, save), hint, unit);
  }

  /** Text that was typed is put back if it is not saved, and then needs only another Enter. */
  async function give(label, gesture) {
    if (tags) return toggle(label);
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
    if (tags && (folded(typed) === NO_TAGS || listed(typed)?.length > 1)) return toggle(typed);
    const label = await list.entered(event.shiftKey);
    if (input.value !== typed) return;
    if (label !== null) return give(label);
    if (typed.trim()) return;
    began = null;
    (tags ? enterTags : accept)?.({ kind: "enter", began: event.timeStamp });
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
    let prompt = wanted ? `Press a key, or type a ${noun()}` : `Type a ${noun()}, then press Enter`;
    if (numeric) prompt = "Type a number";
    else if (!state.job.classes.length) prompt = `Type the first ${noun()}, then press Enter`;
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
  tick(null);

  function draw(marks) {
    useKeys(input.classList.contains("keys"));
    list?.draw(marks);
    const text = ticked.size ? `Save ${labelOf(ticked)}` : "Save with no tag";
    if (summary.textContent !== text) summary.textContent = text;
  }

  return { node, input, type, clear, tell, tick, draw };
}
