// The classes of one column in the Start view, each with its name and its definition.

import { folded } from "../choices.js";
import { ask, button, el, field, fill, key } from "../dom.js";
import { plural } from "../format.js";
import { isComposing } from "../gestures.js";

/** What has been changed and is not yet applied. `typed` is a name that is not yet added. */
export const noEdits = () => ({
  added: [],
  removed: new Set(),
  renamed: new Map(),
  defined: new Map(),
  defining: false,
  typed: "",
});

/** `known` are the server's classes, and `edits` is changed in place. */
export function classList(known, edits) {
  const list = el("ul.class-list", { "aria-label": "Classes" });
  const input = el("input", {
    type: "text",
    dir: "auto",
    placeholder: "such as billing",
    value: edits.typed,
    oninput: () => (edits.typed = input.value),
    onpaste: paste,
  });
  const kept = () => known.filter(({ name }) => !edits.removed.has(name));
  const nameOf = ({ name }) => edits.renamed.get(name) ?? name;
  const definitionOf = (own) => edits.defined.get(own.name) ?? own.definition;
  const added = () => edits.added.map((own) => own.name);
  const define = button("Add definitions", () => {
    edits.defining = true;
    draw();
    (list.querySelector("textarea") ?? input).focus();
  });
  edits.defining ||= known.some((own) => own.definition);

  function add(names) {
    for (const name of names.map((text) => text.trim()).filter(Boolean)) {
      const present = [...kept().map(nameOf), ...added()];
      if (!present.map(folded).includes(folded(name))) edits.added.push({ name, definition: "" });
    }
    input.value = edits.typed = "";
    draw();
  }

  /** Tells whether the box is empty afterward. */
  async function addTyped() {
    const parts = input.value.split(/[,;，、،]/).filter((part) => part.trim());
    const question = `Is “${input.value.trim()}” a list, or the name of one class?`;
    const several =
      parts.length > 1 &&
      (await ask("One class or several?", question, `${parts.length} classes`, "One class"));
    if (several !== null) add(several ? parts : [input.value]);
    input.focus();
    return several !== null;
  }

  /** Cells that were copied from a sheet are a class each. */
  function paste(event) {
    const names = event.clipboardData
      .getData("text")
      .trim()
      .split(/[\r\n\t]+/);
    if (names.length < 2) return;
    event.preventDefault();
    add(names);
  }

  function item({ name, definition }, own, { rename, redefine, remove }) {
    const oninput = (event) => rename(event.target.value);
    const attributes = { type: "text", dir: "auto", maxlength: 200, value: name, oninput };
    const drop = () => {
      remove();
      draw();
      input.focus();
    };
    return el(
      "li",
      key(own.key ?? ""),
      el("input", { ...attributes, "aria-label": `Name of ${name}` }),
      own.labeled
        ? el("span.aside", plural(own.labeled, "label"))
        : button("✕", drop, "quiet", { "aria-label": `Remove ${name}` }),
      edits.defining &&
        el(
          "textarea",
          {
            dir: "auto",
            rows: 2,
            placeholder: "What belongs here? The model reads this too.",
            "aria-label": `Definition of ${name}`,
            oninput: (event) => redefine(event.target.value),
          },
          definition,
        ),
    );
  }

  function draw() {
    const ofKnown = (own) =>
      item({ name: nameOf(own), definition: definitionOf(own) }, own, {
        rename: (name) => edits.renamed.set(own.name, name),
        redefine: (text) => edits.defined.set(own.name, text),
        remove: () => edits.removed.add(own.name),
      });
    const ofAdded = (own, i) =>
      item(own, own, {
        rename: (name) => (own.name = name),
        redefine: (text) => (own.definition = text),
        remove: () => edits.added.splice(i, 1),
      });
    define.hidden = edits.defining;
    fill(list, kept().map(ofKnown), edits.added.map(ofAdded));
  }

  /** Enter in a name is not yet the end of the list. */
  function onkeydown(event) {
    if (event.key !== "Enter" || !event.target.matches("input") || isComposing(event)) return;
    event.preventDefault();
    addTyped();
  }

  /** As the server takes them. */
  function choice() {
    const renamed = kept().filter((own) => nameOf(own) !== own.name);
    return {
      classes: [
        ...kept()
          .filter((own) => own.named)
          .map((own) => own.name),
        ...added(),
      ],
      definitions: Object.fromEntries([
        ...kept().map((own) => [own.name, definitionOf(own)]),
        ...edits.added.map((own) => [own.name, own.definition]),
      ]),
      renamed: Object.fromEntries(renamed.map((own) => [own.name, nameOf(own)])),
    };
  }

  draw();
  const title = el("h3", "Classes ", el("span.aside", "(optional: you can add them as you go)"));
  const adding = el("div.row", field("Add a class", input), button("Add", addTyped), define);
  return { node: el("div", { onkeydown }, title, list, adding), addTyped, choice };
}
