// Where she gives a label: the classes with their keys and a search among them, or a number.

import { classKeys } from "./actions.js";
import { button, el, key, redraw } from "./dom.js";
import { amount, count } from "./format.js";
import { state } from "./server.js";

// More classes than this are reached by searching.
const LISTED = 40;

export const folded = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");

const [SAME, START, INSIDE, NEAR] = [0, 1, 2, 3];

/** How well a class's name matches what she has typed, or null. */
function rank(name, typed) {
  if (name === typed) return SAME;
  [name, typed] = [name, typed].map((text) => text.replace(/(?<=.)[_-](?=.)/g, " "));
  if (name.includes(typed)) return name.startsWith(typed) ? START : INSIDE;
  // One letter dropped from each makes them equal after a slip of one key, or a swap of two.
  const shortened = (text) => [text, ...[...text].map((_, i) => text.slice(0, i) + text.slice(i + 1))];
  const near = typed.length > 3 && Math.abs(name.length - typed.length) < 2;
  return near && shortened(name).some((text) => shortened(typed).includes(text)) ? NEAR : null;
}

/** `choose` is given a label as text. */
export function picker(choose) {
  return state.job.numeric ? numberPicker(choose) : classPicker(choose);
}

function numberPicker(choose) {
  const input = el("input", { type: "text", inputmode: "decimal", autocomplete: "off", "aria-label": `The value of ${state.job.target}` });
  const onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) choose(input.value);
  };
  const save = el("button.primary", "Save", key("↵"));
  const { range } = state.job;
  const unit = range && el("p.aside", `The labels in your file run from ${amount(range[0])} to ${amount(range[1])}.`);
  const node = el("div", el("form.number", { onsubmit }, input, save), unit);
  return { node, input, wantsFocus: () => true, clear: () => (input.value = ""), draw() {} };
}

function classPicker(choose) {
  const list = el("div.classes", { role: "group", "aria-label": "Classes" });
  const chosen = el("span.unseen", { "aria-live": "polite" });
  const input = el("input", { type: "text", autocomplete: "off", spellcheck: "false", maxlength: 200 });
  let marks = {};
  let active = 0;

  /** The first is what Enter gives. */
  function options() {
    const [classes, typed] = [state.job.classes, folded(input.value)];
    const listed = (names) => names.slice(0, LISTED - 1).map((name) => ({ name }));
    if (!typed) return classes.map((name) => ({ name }));
    const ranks = new Map(classes.map((name) => [name, rank(folded(name), typed)]));
    const found = classes.filter((name) => ranks.get(name) !== null).sort((a, b) => ranks.get(a) - ranks.get(b));
    if (ranks.get(found[0]) === SAME) return listed(found);
    // Where every class has a key, she is more likely to be typing "spam" than to seek "not spam".
    const sought = classKeys().size < classes.length ? INSIDE : START;
    const split = found.filter((name) => ranks.get(name) <= sought).length;
    return [...listed(found.slice(0, split)), { name: input.value.trim(), fresh: true }, ...listed(found.slice(split))];
  }

  function draw(newMarks = marks) {
    marks = newMarks;
    const [all, searching, keys] = [options(), Boolean(input.value.trim()), classKeys()];
    const prompt = state.job.classes.length ? "Search, or type a new class" : "Type the first class";
    input.placeholder = prompt;
    input.setAttribute("aria-label", prompt);
    chosen.textContent = searching ? `${all[active]?.fresh ? "New class: " : ""}${all[active]?.name}` : "";
    const option = ({ name, fresh }, i) => {
      const shortcut = !searching && keys.get(name);
      const kinds = ["class", searching && i === active && "active", name === marks.guess && "guessed"];
      const attributes = { "aria-keyshortcuts": shortcut, "aria-current": name === marks.label && "true" };
      const content = [
        searching ? key(i === active ? "↵" : "") : key(shortcut || ""),
        el("span.name", { dir: "auto" }, fresh ? `New class: ${name}` : name),
      ];
      return button(content, () => choose(name), kinds.filter(Boolean).join("."), attributes);
    };
    redraw(list, [all, searching, active, marks], () => [
      all.slice(0, LISTED).map(option),
      all.length > LISTED && el("p.aside", `Search for the other ${count(all.length - LISTED)}.`),
    ]);
  }

  input.addEventListener("input", () => {
    active = 0;
    draw();
  });
  input.addEventListener("keydown", (event) => {
    const [all, move] = [options().slice(0, LISTED), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!input.value.trim() || event.isComposing || !(move || event.key === "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!move) return choose(all[active].name);
    active = (active + move + all.length) % all.length;
    draw();
    list.children[active]?.scrollIntoView({ block: "nearest" });
  });

  function clear() {
    [input.value, active] = ["", 0];
    draw();
  }

  const wantsFocus = () => !state.job.classes.length;
  return { node: el("div.picker", el("div.search", input, key("/")), chosen, list), input, wantsFocus, clear, draw };
}
