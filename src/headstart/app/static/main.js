// The frame around the views: navigation, the summary, and what must be known in any view.

import { activityBar, button, CONTROL, el, fill, openDialog, redraw, table } from "./dom.js";
import { accuracyRange, amount, count } from "./format.js";
import { character, ignoreRepeats, isTyping } from "./gestures.js";
import { say } from "./message.js";
import { attempt, call, lost, poll, state, subscribe } from "./server.js";
import { discover } from "./views/discover.js";
import { find } from "./views/find.js";
import { finish } from "./views/finish.js";
import { label } from "./views/label.js";
import { progress } from "./views/progress.js";
import { start } from "./views/start.js";
import { tableView } from "./views/table.js";

const VIEWS = { start, discover, label, progress, table: tableView, find, finish };
const FOR_CLASSES = ["discover", "find"];
const SHORTCUTS = [
  ["A class's key", "Label the row with that class"],
  ["Letters", "Search the classes. In the table, search the rows unless some are selected."],
  ["Enter", "Take the best match, or else the guess. In the table, open the row."],
  ["Shift+Enter", "Add what you have typed as a new class"],
  ["/", "Type a name that begins with a digit or a sign"],
  ["Esc", "Clear what you have typed, or close a dialog"],
  ["→", "Skip the row"],
  [`${CONTROL}Z`, "Undo"],
  ["↑ ↓", "Move among the classes, or among the table's rows"],
  [`Space, ${CONTROL}A`, "In the table, select a row, or every row that is listed"],
  ["[ and ]", "Go to the view before or after"],
];
const byId = (id) => document.getElementById(id);
const titled = (name) => name[0].toUpperCase() + name.slice(1);
let shown = { name: null, identity: null, controller: null };

const offered = () => (state.guest ? ["label"] : Object.keys(VIEWS));
const available = () =>
  offered().filter((name) =>
    state.job ? !(state.job.numeric && FOR_CLASSES.includes(name)) : name === "start",
  );
const notBegun = () => el("section.panel.resting", el("h2", "The job has not been set up yet"));

function wanted() {
  const [name, query] = location.hash.slice(1).split("?");
  const usual = state.job ? "label" : "start";
  return {
    name: available().includes(name) ? name : usual,
    parameters: new URLSearchParams(query),
  };
}

function draw() {
  const { error, changes, asking, unasked } = state?.job ?? {};
  redraw(byId("banners"), [lost, state?.outdated, error, changes, asking, unasked], banners);
  if (!state) return;
  const [{ name, parameters }, { job }] = [wanted(), state];
  byId("file").textContent = state.guest ? `${state.file} · ${state.guest}` : state.file;
  document.title = `${titled(name)} · ${state.file} · headstart`;
  redraw(byId("views"), [name, available()], () =>
    offered().map((view) =>
      available().includes(view)
        ? el("a", { href: `#${view}`, "aria-current": view === name && "page" }, titled(view))
        : el("span", { "aria-disabled": "true" }, titled(view)),
    ),
  );
  redraw(
    byId("summary"),
    job && [job.labeled, job.estimate, job.bound, job.step.action, state.rows],
    () => job && summary(job),
  );
  // A refit after one label is over too soon to be worth a flicker.
  const activity =
    !lost && job?.activity && (!job.learned || job.activity.total) ? job.activity : null;
  redraw(
    byId("activity"),
    activity,
    () =>
      activity && [
        !job.learned && !job.clean && "You can label meanwhile. ",
        activityBar(activity),
      ],
  );

  const identity = [name, parameters, job?.key, name === "label" && job?.clean].join();
  if (identity === shown.identity) return;
  shown.controller?.abort();
  if (name !== shown.name) say("");
  shown = { name, identity, controller: new AbortController() };
  byId("view").className = `view-${name}`;
  fill(
    byId("view"),
    el("h1.unseen", titled(name)),
    state.guest && !job ? notBegun() : VIEWS[name](shown.controller.signal, parameters),
  );
  if (!byId("view").contains(document.activeElement)) byId("view").focus({ preventScroll: true });
  window.scrollTo(0, 0);
}

function summary({ labeled, estimate, numeric, bound, given, step }) {
  const expected =
    estimate &&
    (numeric
      ? ["error about ", el("b", amount(estimate.error))]
      : [given ? "model " : "guesses ", el("b", accuracyRange(estimate)), " right"]);
  const promised =
    step.action === "stop"
      ? ["file at least ", el("b", bound), " right"]
      : ["can promise ", el("b", bound), " so far"];
  // Once there is a promise, a second figure for the model would only be taken for the file's.
  // Early in the audit the bound is hardly more than the share of rows that have a label.
  const quality = parseFloat(bound) >= 50 ? promised : labeled < state.rows && expected;
  return [
    el("span", el("b", count(labeled)), ` of ${count(state.rows)} labeled`),
    quality && el("span", quality),
  ];
}

function banners() {
  const banner = (kind, text, ...actions) => el(`div.banner.${kind}`, el("span", text), actions);
  const command =
    (path, done, body = {}) =>
    () =>
      attempt(() => call(path, body).then(() => say(done)));
  if (lost) {
    const cure =
      "Every label that was shown as saved is safe. " +
      (state?.guest
        ? "Your link works again once the page is served again, unless it was withdrawn."
        : "Run the same command, and use the address that it prints.");
    return banner("failed", [el("b", lost), " ", cure]);
  }
  const { job } = state ?? {};
  const stopAsking = button("Stop asking", command("consent", "No more rows are sent."));
  return [
    state?.outdated &&
      banner(
        "warn",
        `${state.file} has been changed or moved since it was read. ` +
          "Your labels will stay with the rows that are unchanged.",
        button("Read it again", command("read-again", "Your file was read again.")),
      ),
    job?.error &&
      banner(
        "failed",
        [el("b", "The model has stopped."), ` ${job.error} You can go on labeling.`],
        button("Try again", command("restart", "The model is starting again.")),
      ),
    job?.asking && banner("plain", job.asking, stopAsking),
    job?.unasked &&
      banner(
        "warn",
        job.unasked,
        job.ask_again &&
          button("Try again", command("restart", "The language model is asked again.")),
        stopAsking,
      ),
    job?.changes.length > 0 &&
      banner(
        "warn",
        job.changes.join(" "),
        job.unmatched > 0 && button("Show which", showUnmatched),
        job.changed > 0 &&
          button(
            `Keep the ${count(job.changed)} whose rows have changed`,
            command("read-again", "Those labels count again.", { keep_changed: true }),
          ),
        button("Dismiss", command("dismiss", "")),
      ),
  ];
}

async function showUnmatched() {
  const found = await attempt(() => call("unmatched"));
  if (!found) return;
  const rows = found.rows.map((row) => [row.line, row.label, row.excerpt]);
  openDialog(
    "Labels that no longer count",
    table(["Former row", "Your label", "Its cells"], rows, "words"),
    "wide",
  );
}

const showShortcuts = () =>
  openDialog("Keyboard shortcuts", table(["Key", "Does"], SHORTCUTS, "words"), "medium");

ignoreRepeats();
document.addEventListener("keydown", (event) => {
  if (!state || isTyping(event) || document.querySelector("dialog[open]")) return;
  const [names, typed] = [available(), character(event)];
  const move = { "[": -1, "]": 1 }[typed];
  if (move || typed === "?") event.preventDefault();
  if (move) location.hash = names.at((names.indexOf(wanted().name) + move) % names.length);
  if (typed === "?") showShortcuts();
});
byId("help").addEventListener("click", showShortcuts);
window.addEventListener("hashchange", draw);
subscribe(draw);
poll();
