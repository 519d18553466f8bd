// The classes under the picker's box: all of them with their keys, or those that match its text.

import { button, el, key, redraw } from "./dom.js";
import { count } from "./format.js";
import { clickOf } from "./gestures.js";
import { attempt, call, state } from "./server.js";
import { family, namesIn, noun } from "./tags.js";

// More classes than this are reached by searching.
const LISTED = 40;
// Time for the next character of a name that is being typed.
const TYPING_MILLISECONDS = 400;
// After so many labels a scale has shown its steps, but for a 10 at the top of a long one.
const [KNOWN_LABELS, SHORT_SCALE] = [20, 7];

/** Without case, with single spaces, and with wide, Arabic and Persian digits as plain ones. */
export const folded = (text) =>
  text
    .normalize("NFKC")
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => digit.charCodeAt(0) % 16)
    .toLowerCase()
    .trim()
    .replace(/\s+/g, " ");

const keyOf = (name) => (Object.hasOwn(state.job.keys, name) ? state.job.keys[name] : "");

/**
 * The class whose key this text is, and how long to `wait` for more. That is for ever if another
 * class begins so, and a moment if its own name goes on or is on a scale that may have more steps.
 */
export function keyed(text) {
  const { classes, named, labeled } = state.job;
  const typed = folded(text);
  const name = typed && classes.find((own) => keyOf(own) === typed);
  if (!name) return null;
  const begins = (own) => folded(own).startsWith(typed) || keyOf(own).startsWith(typed);
  if (classes.some((own) => own !== name && begins(own))) return { name, wait: Infinity };
  const mayGrow = labeled < KNOWN_LABELS || (typed === "1" && classes.length > SHORT_SCALE);
  const mayGoOn = name === typed ? !named && mayGrow : folded(name).startsWith(typed);
  return { name, wait: mayGoOn ? TYPING_MILLISECONDS : 0 };
}

/** `give` is given a name and the click, and `tell` a hint. `ticked` is the row's set of tags. */
export function choiceList({ signal, input, give, tell, ticked }) {
  const node = el("div.classes", { role: "group", "aria-label": "Classes" });
  const spoken = el("span.unseen", { "aria-live": "polite" });
  const typed = () => input.value.trim();
  let found = null;
  let active = -1;
  let marks = {};

  const buttons = () => node.querySelectorAll("button");

  function options() {
    if (!found) {
      const first = state.job.classes.slice(0, LISTED);
      const others = [...ticked].filter((name) => !first.includes(name));
      return [...others, ...first].map((name) => ({ name }));
    }
    const listed = [...found.meant, ...found.alike].slice(0, LISTED).map((name) => ({ name }));
    return found.new ? [...listed, { name: found.text, fresh: true }] : listed;
  }

  async function search() {
    const text = typed();
    let answer =
      text &&
      (await attempt(
        () => call("classes", { text }, signal),
        () => {},
      ));
    if (text !== typed() || (answer && found?.text === text && !found.failed)) return;
    if (text && !answer) {
      const meant = state.job.classes.filter((name) => folded(name).startsWith(folded(text)));
      answer = { meant, alike: [], new: !meant.length, failed: true };
    }
    found = text ? { ...answer, text } : null;
    // Until there are two classes, there is little to mistype and every reason to add one.
    const isFirst = found?.new && state.job.classes.length < 2;
    if (found?.meant.length) active = 0;
    else active = isFirst ? options().length - 1 : -1;
    node.scrollTop = 0;
    draw();
  }

  /** The name that Enter gives, or null. With nothing to give, it offers the new class. */
  async function entered(wantsNew) {
    const text = typed();
    if (text && (found?.text !== text || found.failed)) await search();
    if (text !== typed()) return null;
    if (wantsNew && found?.new) return text;
    if (active >= 0) return options()[active]?.name ?? null;
    if (found) {
      tell("No match. Press Enter again to add it.");
      move(-1);
    }
    return null;
  }

  function move(by) {
    const { length } = options();
    if (!length) return;
    active = active < 0 && by < 0 ? length - 1 : (active + by + length) % length;
    draw();
    buttons()[active].scrollIntoView({ block: "nearest" });
  }

  /** In the whole list, a parent's name stands once, above its children. */
  function option({ name, fresh }, i, all) {
    const { definitions } = state.job;
    const { parent, child } = found ? { parent: "", child: name } : family(name);
    const definition = !fresh && Object.hasOwn(definitions, name) && definitions[name];
    const text = el(
      "span.name",
      fresh && `New ${noun()}: `,
      el("bdi", child),
      definition && el("span.aside.definition", { dir: "auto" }, definition),
    );
    const attributes = {
      "aria-keyshortcuts": !fresh && keyOf(name),
      "aria-label": Boolean(parent || definition) && name,
      title: definition,
    };
    const onclick = (event) => give(name, clickOf(event));
    const begins = !found && parent !== family(all[i - 1]?.name ?? "").parent;
    return [
      begins && el("h3.parent", { dir: "auto" }, parent),
      button([key(""), text], onclick, fresh ? "class.fresh" : "class", attributes),
    ];
  }

  /** The buttons stay while only their marks change, so that no click on one is lost. */
  function draw(newMarks = marks) {
    marks = newMarks;
    const [all, others] = [options(), found ? 0 : state.job.classes.length - LISTED];
    redraw(node, [all, others, !found, state.job.keys, state.job.definitions], () => [
      all.map(option),
      others > 0 && el("p.aside", `Type to find the other ${count(others)}.`),
    ]);
    const [shown, guessed] = [buttons(), namesIn(marks.guess)];
    all.forEach(({ name, fresh }, i) => {
      const own = shown[i];
      own.classList.toggle("active", i === active);
      own.classList.toggle("guessed", !fresh && guessed.includes(name));
      if (state.job.tags) own.setAttribute("aria-pressed", ticked.has(name));
      else own.setAttribute("aria-current", !fresh && name === marks.label);
      const shortcut = fresh ? "⇧↵" : keyOf(name);
      const text = i === active ? "↵" : shortcut;
      if (own.firstChild.textContent !== text) own.firstChild.textContent = text;
    });
    const chosen = shown[active]?.lastChild.textContent ?? "";
    if (spoken.textContent !== chosen) spoken.textContent = chosen;
  }

  return { node: [spoken, node], search, entered, move, draw };
}
