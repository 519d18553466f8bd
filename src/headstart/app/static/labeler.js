// A row beside the means to label it. The Label and Find views go from row to row with it, and a
// dialog shows a single one.

import { labelRows, skipRow, undo } from "./actions.js";
import { cardCells, markWords, pictureAddress } from "./card.js";
import { activityBar, button, el, fill, key, openDialog, redraw, undoButton } from "./dom.js";
import { amount, guessText, percent } from "./format.js";
import { attention, clickOf, isComposing, isShortcut, isTyping } from "./gestures.js";
import { picker } from "./picker.js";
import { renameButton } from "./renaming.js";
import { attempt, call, follow, state, subscribe, within } from "./server.js";
import { namesIn } from "./tags.js";

const WHY = {
  random: "Drawn at random",
  audit: "Checks the model",
  review: "To review",
  typical: "Typical of many rows",
  uncertain: "The model is unsure",
  ahead: "The model is unsure",
  unfamiliar: "Unlike your labeled rows",
  likely: "Among the likeliest",
  doubt: "A doubted label",
  dispute: "Disputed",
};
const HIDDEN = {
  random: "This row was drawn at random to measure the model, so its guess is hidden.",
  audit: "This row checks the model against your own judgment, so its guess is hidden.",
  review: "Your label counts as right, so the model's guess is hidden.",
};
const IDLE_MILLISECONDS = 5000;
const OWED =
  "You skipped this row. The check of the model needs a label on it, " +
  "so if you cannot decide, give it a class such as “unclear”.";

/** What speaks against a row's label: the likeliest other class, or people's answers. */
const objections = ({ suggested, answers, why, label }) => [
  suggested && el("p", "The likeliest other class is ", el("b", { dir: "auto" }, suggested), "."),
  answers.length > 1 &&
    answers.map(({ label, people }) =>
      el("p", el("b", el("bdi", label)), `: ${people.join(", ")}`),
    ),
  ["doubt", "dispute"].includes(why) && el("p.aside", "Enter keeps ", el("bdi", label), "."),
];

/** The link to the Table view, with the rows that are most like this one first. */
const likeLink = (row, line) => `#table?${new URLSearchParams({ like: row, line })}`;

/**
 * With `only`, it shows that row and calls `done` once it is labeled. Otherwise it asks for one
 * row after another, and shows `resting()` while there is none.
 */
export function labeler({ signal, finding = false, only = null, done = null, resting = null }) {
  const single = only !== null;
  const row = el("article.card", { tabindex: -1, "aria-live": "polite" });
  const guess = el("div.guess");
  const choices = picker({ signal, choose: give, accept });
  const remove = button("Remove label", (event) => give(null, clickOf(event)));
  const skipButton = button(["Skip", key("→")], (event) => skip(clickOf(event)), "plain", {
    "aria-keyshortcuts": "ArrowRight",
  });
  const renaming = !single && !state.job.numeric && !state.guest && renameButton("quiet");
  const actions = el("div.actions", single ? remove : [skipButton, undoButton(takeBack)], renaming);
  const heading = el("h2", { dir: "auto" }, state.job.target);
  const side = el(
    "section.side",
    { "aria-label": "Your label" },
    heading,
    guess,
    choices.node,
    actions,
  );
  const work = el("div.labeler", { hidden: true }, row, side);
  const rest = el("div");
  const attending = attention();
  let card = null;
  let reason = null;
  let asking = null;
  let loaded = false;
  let saving = null;

  function show(next, ahead = [], expected = false) {
    [card, reason, loaded] = [next, null, true];
    asking?.abort();
    [work.hidden, rest.hidden] = [!card, Boolean(card)];
    if (!card) return draw();
    const tags = [
      WHY[card.why],
      card.skipped && "Skipped before",
      card.label !== null && `Label: ${card.label}`,
    ];
    const like =
      !HIDDEN[card.why] &&
      !state.guest &&
      el("a", { href: likeLink(card.row, card.line) }, "Rows like this one");
    const header = el(
      "header",
      el("h2", `Row ${card.line}`),
      tags.map((tag) => (tag ? el("span.tag", tag) : null)),
      like,
    );
    fill(row, header, cardCells(card));
    row.dataset.line = card.line;
    row.setAttribute("aria-label", `Row ${card.line}`);
    remove.hidden = card.label === null;
    choices.tick(card.label ?? card.guess);
    draw();
    focus();
    if (!single) window.scrollTo(0, 0);
    attending.shown(expected);
    explain();
    for (const { column } of card.cells.filter((cell) => cell.kind === "picture")) {
      for (const other of ahead) new Image().src = pictureAddress(other, column);
    }
  }

  /** An input method composes only in a field. On a touch screen, that would raise the keyboard. */
  function focus() {
    const touch = matchMedia("(pointer: coarse)").matches && !state.job.numeric;
    (touch ? row : choices.input).focus({ preventScroll: true });
  }

  function draw() {
    if (!card) return loaded && resting?.(rest, takeBack);
    if (renaming) renaming.hidden = !state.job.classes.length;
    choices.draw({ guess: card.guess, label: card.label });
    const { estimate, activity } = state.job;
    const waiting = card.guess === null && activity;
    const shown = [card.row, card.guess, card.given, card.why, card.label, card.skipped, waiting];
    redraw(guess, shown, () => {
      if (HIDDEN[card.why])
        return el("p.aside", card.skipped && card.why !== "random" ? OWED : HIDDEN[card.why]);
      const given =
        ![null, card.label ?? card.guess].includes(card.given) &&
        el("p.aside", "The given guess was ", el("bdi", `“${card.given}”`), ".");
      if (card.label !== null) return [objections(card), given];
      if (card.guess === null) {
        return el(
          "p.aside",
          waiting ? activityBar(activity) : "The model guesses once two labels differ.",
        );
      }
      const margin = estimate?.margin ? `± ${amount(estimate.margin)}` : "";
      const sure = el("span.aside", card.confidence === null ? margin : percent(card.confidence));
      const line = [
        el("span.aside", "Guess"),
        el("strong", { dir: "auto" }, guessText(card.guess)),
        sure,
      ];
      const onclick = (event) => accept(clickOf(event));
      return [
        state.job.numeric || state.job.tags
          ? el("p.line", line)
          : button([line, key("↵")], onclick, "line", { "aria-keyshortcuts": "Enter" }),
        el("p.reason"),
        given,
      ];
    });
    guess.querySelector(".reason")?.replaceChildren(reason ?? "");
  }

  async function explain() {
    if (card.guess === null) return;
    const own = (asking = within(signal));
    const body = { row: card.row, label: state.job.numeric ? null : card.guess };
    const found = await attempt(
      () => call("reason", body, own.signal),
      () => {},
    );
    if (!found || card?.row !== body.row) return;
    reason = found.reason;
    markWords(row, found.words);
    draw();
  }

  /** Tells whether anything was saved. */
  async function save(request, expected = false) {
    const run = async () => {
      let found = await request();
      if (found && single) done();
      else if (found?.kept) found = await attempt(() => call("next", { finding }));
      if (found && !single && !signal.aborted) show(found.card, found.ahead, expected);
      if (found?.undone?.label && found.card.label === null) choices.tick(found.undone.label);
      return Boolean(found);
    };
    saving = run().finally(() => (saving = null));
    return saving;
  }

  /** Every action on the row in sight goes through here. */
  function act(gesture, request) {
    if (card && !saving && attending.counts(gesture)) return save(request);
    const again = gesture.kind === "text" ? "Enter gives it." : "It was left out.";
    choices.tell(`Too soon for this row. ${again}`);
    return false;
  }

  function give(label, gesture) {
    return act(gesture, () => {
      const { row: id, line, why, revision: seen } = card;
      return labelRows({ rows: [id], line, why, seen, label, finding, existing: "replace" });
    });
  }

  function accept(gesture) {
    const label = card?.label ?? card?.guess ?? null;
    if (label !== null) give(label, gesture);
  }

  function skip(gesture) {
    choices.clear();
    act(gesture, () => skipRow({ row: card.row, line: card.line, why: card.why, finding }));
  }

  async function takeBack() {
    while (saving) await saving;
    choices.clear();
    save(() => undo(finding), true);
  }

  /** The row on the screen stays, and so does its guess. Only one that was lacking is filled in. */
  async function refresh() {
    const before = card;
    if (before && (before.guess !== null || before.label !== null || HIDDEN[before.why])) return;
    const wanted = before ? { row: before.row, why: before.why } : single && { row: only };
    const found = wanted
      ? { card: await call("card", wanted, signal) }
      : await call("next", { finding }, signal);
    if (card !== before || saving) return;
    if (!before) return show(found.card, found.ahead);
    const { guess: value, confidence, given } = found.card;
    card = { ...before, guess: value, confidence, given };
    choices.tick(value, true);
    draw();
    explain();
  }

  /** After a rename, the row on the screen has to show the new name. */
  async function followNames() {
    const before = card;
    const isKnown = (label) =>
      state.job.numeric || namesIn(label).every((name) => state.job.classes.includes(name));
    if (!before || [before.guess, before.label].every(isKnown)) return;
    const found = await call("card", { row: before.row, why: before.why }, signal);
    if (card === before) show(found, [], true);
  }

  function onKey(event) {
    if (event.target.closest("dialog") || isComposing(event)) return;
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    const idle = !choices.input.value && (event.target === choices.input || !isTyping(event));
    if (isShortcut(event, "z")) {
      if (idle) takeBack();
      else choices.clear();
    } else if (event.key === "ArrowRight" && idle && !modified) {
      if (card && !event.repeat) skip({ kind: "skip", began: event.timeStamp });
    } else return;
    event.preventDefault();
  }

  if (!single) {
    document.addEventListener("keydown", onKey, { signal });
    // Back on the button that opened a dialog, the focus would take Enter away from the guess.
    document.addEventListener("close", focus, { signal, capture: true });
  }
  subscribe(() => state.job && draw(), signal);
  follow(() => state.job.classes, followNames, signal);
  follow(
    // Without a row, someone in a team waits for the others' labels or for one of their rows.
    () => [
      [state.job.planned, state.job.ranked, state.job.learned, state.job.error],
      !card && !single && [state.job.revision, Math.floor(Date.now() / IDLE_MILLISECONDS)],
    ],
    refresh,
    signal,
  );
  return el("div", work, rest);
}

/** One row in a dialog, to read whole or to label again. */
export function openRow(row, signal) {
  const own = within(signal);
  const content = labeler({ signal: own.signal, only: row, done: () => dialog.close() });
  const dialog = openDialog(
    "Label this row",
    [content, el("div.message", { role: "status" })],
    "wide",
  );
  // Until the row has come, a second Enter or Space would land on the button that closes it.
  dialog.tabIndex = -1;
  dialog.focus();
  dialog.addEventListener("close", () => own.abort());
  own.signal.addEventListener("abort", () => dialog.close());
}
