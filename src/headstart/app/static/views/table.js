// The Table view: every row, to search, sort, filter, and label many at once.

import { labelRows, undo } from "../actions.js";
import { keyed } from "../choices.js";
import {
  activityBar,
  button,
  el,
  field,
  fill,
  key,
  openDialog,
  redraw,
  select,
  undoButton,
  warning,
} from "../dom.js";
import { count, plural } from "../format.js";
import { attention, character, isComposing, isShortcut, isTyping } from "../gestures.js";
import { openRow } from "../labeler.js";
import { say } from "../message.js";
import { picker } from "../picker.js";
import { attempt, call, follow, state, subscribe, within } from "../server.js";
import { grid } from "./grid.js";
import { openRules } from "./rules.js";

const STATUSES = {
  all: "All rows",
  unlabeled: "Unlabeled",
  labeled: "Labeled",
  skipped: "Skipped",
  unfamiliar: "Unlike any labeled row",
  differing: "Unlike the given guess",
  accepted: "Accepted by the audit",
};
const OPERATORS = {
  contains: "contains",
  "not contains": "does not contain",
  "==": "is",
  "!=": "is not",
  ">=": "is at least",
  "<=": "is at most",
  empty: "is empty",
};
const IN_BULK =
  "They teach the model. Since you have not read each row, " +
  "they are checked like guesses. You can undo it.";
const TYPING_MILLISECONDS = 180;
const blank = () => ({
  search: "",
  status: "all",
  label: null,
  guess: null,
  filters: [],
  sort: "line",
  column: null,
  descending: false,
  like: null,
});
// The search outlasts a visit to another view.
let kept = { target: null, query: null };

export function tableView(signal, parameters) {
  const linked = ["like", "label", "status"].some((name) => parameters.has(name));
  const query =
    linked || kept.target !== state.job.target ? blank() : { ...kept.query, like: null };
  if (parameters.has("like")) query.like = Number(parameters.get("like"));
  if (parameters.has("label")) query.label = parameters.get("label");
  if (Object.hasOwn(STATUSES, parameters.get("status"))) query.status = parameters.get("status");
  kept = { target: state.job.target, query };
  const [classes, chips, bar] = [el("span"), el("div.chips"), el("div.selection")];
  const rows = grid({ signal, sortBy, open: (row) => openRow(row, signal), changed: draw });
  const search = el("input", {
    type: "search",
    dir: "auto",
    placeholder: "Search all columns",
    "aria-label": "Search all columns",
    value: query.search,
  });
  const attending = attention();
  let asked = query;
  let [order, loading, timer, busy] = [null, null, null, false];

  async function load(changes = {}, refused = undefined) {
    // A request that this one overtakes must not lose its change.
    const next = (asked = { ...(loading ? asked : query), ...changes });
    loading?.abort();
    const own = (loading = within(signal));
    draw();
    const found = await attempt(() => call("order", next, own.signal), refused);
    if (loading === own) loading = null;
    if (found) {
      Object.assign(query, next);
      rows.show((order = found), query);
    }
    draw();
    return found;
  }

  function sortBy(sort, column) {
    const again = query.like === null && query.sort === sort && query.column === column;
    load({ sort, column, descending: again && !query.descending, like: null });
  }

  /** To the selected rows, or else to `one`. */
  async function give(label, one = null) {
    if (busy) return;
    busy = true;
    const ids = one ? [one.row] : [...rows.selected];
    const found = await labelRows({ rows: ids, line: one?.line, label, seen: order.revision });
    busy = false;
    if (found && one) rows.move(1);
    else if (found) rows.selectAll(false);
    attending.shown();
    rows.node.focus();
  }

  /** A key alone labels only a single row. Gives the picker. */
  function chooseLabel(one = null) {
    const own = within(signal);
    const choose = (label) => {
      dialog.close();
      give(label, one);
      return true;
    };
    const choices = picker({ signal: own.signal, choose, keys: Boolean(one) || state.job.tags });
    const title = one ? `Label row ${one.line}` : `Label ${plural(rows.selected.size, "row")}`;
    const dialog = openDialog(title, [
      rows.selected.size > 1 && el("p.aside", IN_BULK),
      choices.node,
    ]);
    dialog.addEventListener("close", () => own.abort());
    if (one) choices.tick(one.label ?? one.guess);
    choices.input.focus();
    return choices;
  }

  function addFilter() {
    const column = select(
      order.all_columns.map((name) => [name, name]),
      order.all_columns[0],
    );
    const [operator, value, problem] = [
      select(Object.entries(OPERATORS), "contains"),
      el("input", { type: "text", dir: "auto" }),
      el("div", { role: "alert" }),
    ];
    const onsubmit = async (event) => {
      event.preventDefault();
      const asked = !value.value.trim() && operator.value === "==" ? "empty" : operator.value;
      const filter = { column: column.value, operator: asked, value: value.value };
      if (
        await load({ filters: [...query.filters, filter] }, (text) => fill(problem, warning(text)))
      )
        dialog.close();
    };
    operator.addEventListener("change", () => (value.disabled = operator.value === "empty"));
    const fields = el(
      "div.row",
      field("Column", column),
      field("Condition", operator),
      field("Value", value),
    );
    const dialog = openDialog(
      "Add a filter",
      el("form", { onsubmit }, fields, problem, el("div.actions", el("button.primary", "Filter"))),
      "medium",
    );
    column.focus();
  }

  function draw() {
    if (!state.job) return;
    const { classes: names, numeric } = state.job;
    redraw(
      classes,
      [names, query.label, query.guess],
      () => !numeric && classFilter(names, query, load),
    );
    const chip = (text, changes) =>
      button([text, " ✕"], () => load(changes), "chip", { "aria-label": `Remove: ${text}` });
    redraw(chips, [query.filters, query.like], () => [
      query.like !== null && chip(`Most like row ${parameters.get("line")} first`, { like: null }),
      query.filters.map((filter) =>
        chip(describe(filter), { filters: query.filters.filter((other) => other !== filter) }),
      ),
    ]);
    const [size, listed] = [rows.selected.size, order?.rows.length];
    redraw(bar, [size, listed, !order && Boolean(loading)], () => [
      listed === undefined
        ? loading &&
          activityBar({
            title:
              query.like === null
                ? "Listing the rows"
                : "Waiting for the model to compare the rows",
          })
        : el(
            "span",
            { role: "status" },
            size
              ? el("b", `${count(size)} of ${count(listed)} selected`)
              : listed
                ? plural(listed, "row")
                : "No row matches",
          ),
      size > 0 && [
        button("Label them…", () => chooseLabel(), "primary"),
        button("Remove their labels", () => give(null)),
      ],
      !size &&
        listed > 0 &&
        el(
          "span.aside.hint",
          "Your labels are ",
          el("span.given", "marked"),
          ", and guesses are ",
          el("span.guessed", "gray"),
          ". Click a row to open it.",
        ),
      el(
        "span.end",
        button("Refresh", () => load(), "plain", {
          title: "Filter and sort again by the latest labels and guesses",
        }),
        undoButton(() => undo()),
      ),
    ]);
  }

  /** What is typed labels the picked rows if one is in sight, and otherwise searches. */
  function onKey(event) {
    if (isTyping(event) || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const [typed, one, began] = [character(event), rows.pointed(), event.timeStamp];
    const own = typed && !state.job.numeric && keyed(typed);
    if (isShortcut(event, "z")) undo();
    else if (!typed?.trim() || event.target.matches("select")) return;
    else if (typed === "/") search.focus();
    else if (rows.showsSelection()) chooseLabel().type(typed, began);
    else if (!one || rows.selected.size || !(own || /\d/.test(typed))) return search.focus();
    else if (busy || !attending.counts({ kind: "key", began })) {
      say("That key came too soon after the last one, and was left out.", "failed");
    } else if (own?.wait === 0 && !state.job.tags) give(own.name, one);
    else chooseLabel(one).type(typed, began);
    event.preventDefault();
  }

  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => load({ search: search.value }), TYPING_MILLISECONDS);
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" && !isComposing(event)) rows.node.focus();
  });
  document.addEventListener("keydown", onKey, { signal });
  subscribe(draw, signal);
  follow(() => [state.job.revision, state.job.learned], rows.refresh, signal);
  load().then(() => document.activeElement.matches("main") && rows.node.focus());
  const lacking = { accepted: state.job.numeric, differing: !state.job.given };
  const statuses = Object.entries(STATUSES).filter(([name]) => !lacking[name]);
  return [
    el(
      "div.tools",
      el("div.search", search, key("/")),
      select(statuses, query.status, (status) => load({ status }), { "aria-label": "Which rows" }),
      classes,
      button("Add a filter", () => order && addFilter()),
      !state.job.numeric && !state.job.tags && button("Rules", () => openRules(query)),
    ),
    chips,
    bar,
    rows.node,
  ];
}

function describe({ column, operator, value }) {
  return `${column} ${OPERATORS[operator]}${operator === "empty" ? "" : ` “${value}”`}`;
}

function classFilter(names, { label, guess }, load) {
  const group = (kind, title) => [
    title,
    names.map((name) => [`${kind}:${name}`, `${title} ${name}`]),
  ];
  const options = [["", "Any class"], group("label", "Labeled"), group("guess", "Guessed")];
  const choose = (value) => {
    const of = (kind) => (value.startsWith(kind) ? value.slice(kind.length + 1) : null);
    load({ label: of("label"), guess: of("guess") });
  };
  let chosen = "";
  if (label !== null) chosen = `label:${label}`;
  if (guess !== null) chosen = `guess:${guess}`;
  return select(options, chosen, choose, { "aria-label": "Label or guess" });
}
