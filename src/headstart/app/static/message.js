// The line that says what came of an action, where a screen reader also hears it.

import { button, el, fill } from "./dom.js";

const unsaved = new Map();
let latest = { text: "", kind: "", action: null };

/** `action` is a button's text and what it does. */
export function say(text, kind = "", action = null) {
  latest = { text, kind, action };
  draw();
}

/** It stays, whatever else is said, until `saved` is told of that row or the user dismisses it. */
export function notSaved(row, text) {
  unsaved.set(row, text);
  say("");
}

export function saved(rows, text, kind = "saved") {
  for (const row of rows) unsaved.delete(row);
  say(text, kind);
}

function draw() {
  const failure = ([row, text]) => {
    const dismiss = button("✕", () => saved([row], ""), "quiet", { "aria-label": "Dismiss" });
    return el("div.failed", text, dismiss);
  };
  const { text, kind, action } = latest;
  for (const line of document.querySelectorAll(".message")) {
    const own = el("div", { class: kind }, text, action && [" ", button(...action, "quiet")]);
    fill(line, [...unsaved].map(failure), own);
  }
}
