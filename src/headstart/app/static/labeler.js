// A row beside the means to label it. The Label and Find views go from row to row with it, and a
// dialog shows a single one.

import { classOfKey, isPlain, isUndo, labelRows, skipRow, undo } from "./actions.js";
import { cardCells, markWords, pictureAddress } from "./card.js";
import { activityBar, button, el, fill, isTyping, key, openDialog, redraw } from "./dom.js";
import { amount, guessText, percent } from "./format.js";
import { picker } from "./picker.js";
import { renameButton } from "./renaming.js";
import { attempt, call, follow, state, subscribe } from "./server.js";

const WHY = {
  random: "Drawn at random",
  audit: "Audit",
  review: "To review",
  typical: "Typical of many rows",
  uncertain: "The model is unsure",
  ahead: "The model is unsure",
  unfamiliar: "Unlike your labeled rows",
  likely: "Among the likeliest",
};
const HIDDEN = {
  random: "This row was drawn at random to measure the model, so its guess is hidden.",
  audit: "The audit checks the model against your own judgment, so its guess is hidden.",
  review: "Your label counts as right, so the model's guess is hidden.",
};

/** The link to the Table view, with the rows that are most like this one first. */
export const likeLink = (row, line) => `#table?${new URLSearchParams({ like: row, line })}`;

/**
 * With `only`, it shows that row and calls `done` once it is labeled. Otherwise it asks for one
 * row after another, and shows `resting()` while there is none.
 */
export function labeler({ signal, finding = false, only = null, done = null, resting = null }) {
  const single = only !== null;
  const row = el("article.card", { tabindex: -1 });
  const guess = el("div.guess");
  const choices = picker(give);
  const actions = single
    ? [button("Remove label", () => give(null))]
    : [
        button(["Skip", key("S")], skip, "plain", { "aria-keyshortcuts": "S" }),
        button(["Undo", key("U")], takeBack, "plain", { "aria-keyshortcuts": "U" }),
      ];
  const renaming = !single && !state.job.numeric && renameButton("quiet");
  const heading = el("h2", { dir: "auto" }, state.job.target);
  const side = el("section.side", { "aria-label": "Your label" }, heading, guess, choices.node, el("div.actions", actions, renaming));
  const work = el("div.labeler", { hidden: true }, row, side);
  const rest = el("div");
  let card = null;
  let reason = null;
  let asking = null;
  let loaded = false;
  // A key that is pressed before the next row is there cannot be meant for it.
  let busy = false;

  function show(next, ahead = []) {
    const typing = choices.wantsFocus();
    [card, reason, loaded] = [next, null, true];
    asking?.abort();
    [work.hidden, rest.hidden] = [!card, Boolean(card)];
    if (!card) return draw();
    const tags = [WHY[card.why], card.skipped && "Skipped before", card.label !== null && `Your label: ${card.label}`];
    const like = !HIDDEN[card.why] && el("a", { href: likeLink(card.row, card.line) }, "Rows like this one");
    const header = el("header", el("h2", `Row ${card.line}`), tags.map((tag) => (tag ? el("span.tag", tag) : null)), like);
    fill(row, header, cardCells(card));
    row.dataset.line = card.line;
    row.setAttribute("aria-label", `Row ${card.line}`);
    if (single) actions[0].hidden = card.label === null;
    choices.clear();
    draw();
    // Whatever else she is typing in, such as the class to find, keeps the focus.
    if (side.contains(document.activeElement) || !document.activeElement.matches("select, input")) {
      (typing ? choices.input : row).focus({ preventScroll: true });
    }
    if (!single) window.scrollTo(0, 0);
    explain();
    for (const { column } of card.cells.filter((cell) => cell.kind === "picture")) {
      for (const other of ahead) new Image().src = pictureAddress(other, column);
    }
  }

  function draw() {
    if (!card) return loaded && resting?.(rest, takeBack);
    if (renaming) renaming.hidden = !state.job.classes.length;
    choices.draw({ guess: card.guess, label: card.label });
    const { estimate, activity } = state.job;
    const waiting = card.guess === null && activity;
    redraw(guess, [card.row, card.guess, card.why, card.label, reason, waiting], () => {
      if (HIDDEN[card.why]) return el("p.aside", HIDDEN[card.why]);
      if (card.label !== null) return null;
      if (card.guess === null) {
        return el("p.aside", waiting ? activityBar(activity) : "The model guesses once two labels differ.");
      }
      const margin = estimate?.margin ? `± ${amount(estimate.margin)}` : "";
      const sure = el("span.aside", card.confidence === null ? margin : percent(card.confidence));
      const line = [el("span.aside", "Guess"), el("strong", { dir: "auto" }, guessText(card.guess)), sure];
      return [
        state.job.numeric ? el("p.line", line) : button([line, key("↵")], accept, "line", { "aria-keyshortcuts": "Enter" }),
        el("p.reason", reason ?? ""),
      ];
    });
  }

  async function explain() {
    if (card.guess === null) return;
    asking = new AbortController();
    const body = { row: card.row, label: state.job.numeric ? null : card.guess };
    const found = await attempt(() => call("reason", body, AbortSignal.any([asking.signal, signal])), () => {});
    if (!found || card?.row !== body.row) return;
    reason = found.reason;
    markWords(row, found.words);
    draw();
  }

  async function act(request) {
    if (busy) return;
    busy = true;
    try {
      let found = await request();
      if (found && single) return done();
      if (found?.kept) found = await attempt(() => call("next", { finding }));
      if (found && !signal.aborted) show(found.card, found.ahead);
    } finally {
      busy = false;
    }
  }

  function give(label) {
    if (!card) return;
    act(() => labelRows({ rows: [card.row], line: card.line, why: card.why, seen: card.revision, label, finding }));
  }

  function skip() {
    if (card) act(() => skipRow({ row: card.row, line: card.line, why: card.why, finding }));
  }

  function takeBack() {
    act(() => undo(finding));
  }

  function accept() {
    if (card && card.guess !== null && !state.job.numeric) give(card.guess);
  }

  /** The row on the screen stays, and so does its guess. Only one that was lacking is filled in. */
  async function refresh() {
    const before = card;
    if (before && (before.guess !== null || before.label !== null || HIDDEN[before.why])) return;
    const wanted = before ? { row: before.row, why: before.why } : single && { row: only };
    const found = wanted ? { card: await call("card", wanted, signal) } : await call("next", { finding }, signal);
    if (card !== before || busy) return;
    if (!before) return show(found.card, found.ahead);
    card = { ...before, guess: found.card.guess, confidence: found.card.confidence };
    draw();
    explain();
  }

  function onKey(event) {
    if (event.target.closest("dialog") !== work.closest("dialog")) return;
    const own = event.target === choices.input;
    const blank = own && !choices.input.value;
    const [free, letter] = [!isTyping(event), event.key.toLowerCase()];
    let action = null;
    if (own && event.key === "Escape" && !single) {
      action = () => (choices.clear(), row.focus());
    } else if (isUndo(event)) {
      action = !single && (free || blank) && takeBack;
    } else if (!isPlain(event)) {
      action = null;
    } else if (event.key === "Enter") {
      action = (blank || event.target.matches("body, main, article")) && accept;
    } else if (!single && (free || (blank && state.job.numeric)) && (letter === "s" || letter === "u")) {
      action = letter === "s" ? skip : takeBack;
    } else if (!single && (free || blank) && event.key === "ArrowRight") {
      action = skip;
    } else if (free && (event.key === "/" || letter === "n")) {
      action = () => choices.input.focus();
    } else if (free && state.job.numeric && /^[\d.,-]$/.test(event.key)) {
      choices.input.focus();
    } else if (free && classOfKey(event) !== undefined) {
      action = () => give(classOfKey(event));
    }
    if (!action) return;
    event.preventDefault();
    action();
  }

  document.addEventListener("keydown", onKey, { signal });
  subscribe(() => state.job && draw(), signal);
  // After a rename, the row on the screen has to show the new name.
  follow(() => state.job.classes, async () => {
    const before = card;
    if (!before || [before.guess, before.label].every((name) => name === null || state.job.numeric || state.job.classes.includes(name))) return;
    const found = await call("card", { row: before.row, why: before.why }, signal);
    if (card === before) show(found);
  }, signal);
  follow(() => [state.job.planned, state.job.ranked, state.job.learned, state.job.error], refresh, signal);
  return el("div", work, rest);
}

/** One row in a dialog, to read whole or to label again. */
export function openRow(row, signal) {
  const closed = new AbortController();
  const content = labeler({ signal: closed.signal, only: row, done: () => dialog.close() });
  const status = el("p", { role: "status" });
  const dialog = openDialog("Label this row", [content, status], "wide");
  dialog.addEventListener("close", () => {
    closed.abort();
    if (status.className === "saved") document.getElementById("message").replaceChildren(status.textContent);
  });
  signal.addEventListener("abort", () => dialog.close());
}
