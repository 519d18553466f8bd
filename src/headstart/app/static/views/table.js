// The Table view: every row, to search, sort, filter, and label many at once.

import { classOfKey, isPlain, isUndo, labelRows, undo } from "../actions.js";
import { activityBar, button, el, field, fill, isTyping, key, openDialog, redraw, select, warning } from "../dom.js";
import { count, plural } from "../format.js";
import { likeLink, openRow } from "../labeler.js";
import { picker } from "../picker.js";
import { attempt, call, follow, state, subscribe } from "../server.js";
import { grid } from "./grid.js";
import { openRules } from "./rules.js";

const STATUSES = {
  all: "All rows",
  unlabeled: "Unlabeled",
  labeled: "Labeled",
  skipped: "Skipped",
  unfamiliar: "Unlike any labeled row",
  accepted: "Accepted by the audit",
};
const OPERATORS = { contains: "contains", "not contains": "does not contain", "==": "is", "!=": "is not", ">=": "is at least", "<=": "is at most" };
const TYPING_MILLISECONDS = 180;
const blank = () => ({ search: "", status: "all", label: null, filters: [], sort: "line", column: null, descending: false, like: null });
// Her search outlasts a visit to another view.
let kept = { target: null, query: null };

export function tableView(signal, parameters) {
  const linked = parameters.has("like") || parameters.has("label");
  const query = linked || kept.target !== state.job.target ? blank() : { ...kept.query, like: null };
  if (parameters.has("like")) query.like = Number(parameters.get("like"));
  if (parameters.has("label")) query.label = parameters.get("label");
  kept = { target: state.job.target, query };
  const [classes, chips, bar] = [el("span"), el("div.chips"), el("div.selection")];
  const rows = grid({ signal, sortBy, open: (row) => openRow(row, signal), changed: draw });
  const search = el("input", { type: "search", placeholder: "Search all columns", "aria-label": "Search all columns", value: query.search });
  let [order, loading, timer, busy] = [null, null, null, false];

  async function load(changes = {}, refused = undefined) {
    const next = { ...query, ...changes };
    loading?.abort();
    const own = (loading = new AbortController());
    draw();
    const found = await attempt(() => call("order", next, AbortSignal.any([signal, own.signal])), refused);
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

  /** The selected rows, or else the one at the cursor. */
  async function give(label) {
    const one = rows.selected.size ? null : rows.current();
    if (busy || !(one || rows.selected.size)) return;
    busy = true;
    const found = await labelRows({ rows: one ? [one.row] : [...rows.selected], line: one?.line, label, seen: order.revision });
    busy = false;
    if (found && one) rows.move(1);
    else if (found) rows.selectAll(false);
    rows.node.focus();
  }

  function chooseLabel() {
    const choices = picker((label) => (dialog.close(), give(label)));
    const note = el("p.aside", "They teach the model. Since you have not read each row, an audit checks them like guesses. You can undo it.");
    const dialog = openDialog(`Label ${plural(rows.selected.size, "row")}`, [note, choices.node]);
    choices.draw();
    choices.input.focus();
  }

  function addFilter() {
    const column = select(order.all_columns.map((name) => [name, name]), order.all_columns[0]);
    const [operator, value, problem] = [select(Object.entries(OPERATORS), "contains"), el("input", { type: "text" }), el("div", { role: "alert" })];
    const onsubmit = async (event) => {
      event.preventDefault();
      const filter = { column: column.value, operator: operator.value, value: value.value };
      if (await load({ filters: [...query.filters, filter] }, (text) => fill(problem, warning(text)))) dialog.close();
    };
    const fields = el("div.row", field("Column", column), field("Condition", operator), field("Value", value));
    const dialog = openDialog("Add a filter", el("form", { onsubmit }, fields, problem, el("div.actions", el("button.primary", "Filter"))), "medium");
    column.focus();
  }

  function draw() {
    if (!state.job) return;
    const { classes: names, numeric } = state.job;
    redraw(classes, [names, query.label], () =>
      !numeric && select([["", "Any class"], ...names.map((name) => [name, name])], query.label ?? "", (label) => load({ label: label || null }), { "aria-label": "Label or guess" }),
    );
    const chip = (text, changes) => button([text, " ✕"], () => load(changes), "chip", { "aria-label": `Remove: ${text}` });
    redraw(chips, [query.filters, query.like], () => [
      query.like !== null && chip(`Most like row ${parameters.get("line")} first`, { like: null }),
      query.filters.map((filter) =>
        chip(`${filter.column} ${OPERATORS[filter.operator]} “${filter.value}”`, { filters: query.filters.filter((other) => other !== filter) }),
      ),
    ]);
    const [size, listed] = [rows.selected.size, order?.rows.length];
    redraw(bar, [size, listed, !order && Boolean(loading)], () => [
      listed === undefined
        ? loading && activityBar({ title: query.like === null ? "Listing the rows" : "Waiting for the model to compare the rows" })
        : el("span", { role: "status" }, size ? el("b", `${count(size)} of ${count(listed)} selected`) : listed ? plural(listed, "row") : "No row matches"),
      size > 0 && [button("Label them…", chooseLabel, "primary"), button("Remove their labels", () => give(null))],
      !size && listed > 0 && el("span.aside.hint", "Your labels are ", el("span.given", "marked"), ", and guesses are ", el("span.guessed", "gray"), ". Click a row to open it."),
      el("span.end", button("Refresh", () => load(), "plain", { title: "Filter and sort again by the latest labels and guesses" }), button(["Undo", key("U")], () => undo())),
    ]);
  }

  function onKey(event) {
    if (isTyping(event) || event.target.closest("dialog")) return;
    const [letter, current] = [event.key.toLowerCase(), rows.current()];
    if (isUndo(event) || (isPlain(event) && letter === "u")) undo();
    else if (!isPlain(event)) return;
    else if (event.key === "/") search.focus();
    else if (letter === "l" && current) location.hash = likeLink(current.row, current.line);
    else if (event.target === rows.node && classOfKey(event) !== undefined) give(classOfKey(event));
    else return;
    event.preventDefault();
  }

  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => load({ search: search.value }), TYPING_MILLISECONDS);
  });
  search.addEventListener("keydown", (event) => ["ArrowDown", "Enter"].includes(event.key) && rows.node.focus());
  document.addEventListener("keydown", onKey, { signal });
  subscribe(draw, signal);
  follow(() => [state.job.revision, state.job.learned], rows.refresh, signal);
  load().then(() => document.activeElement.matches("main") && rows.node.focus());
  const statuses = Object.entries(STATUSES).filter(([name]) => !(state.job.numeric && name === "accepted"));
  return [
    el("div.tools",
      el("div.search", search, key("/")),
      select(statuses, query.status, (status) => load({ status }), { "aria-label": "Which rows" }),
      classes,
      button("Add a filter", () => order && addFilter()),
      !state.job.numeric && button("Rules", () => openRules(query)),
    ),
    chips,
    bar,
    rows.node,
  ];
}
