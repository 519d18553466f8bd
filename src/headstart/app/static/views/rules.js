// The dialog in which rules are written, and each one's rows are counted.

import { ask, button, el, field, fill, openDialog, select, table, warning } from "../dom.js";
import { count } from "../format.js";
import { say } from "../message.js";
import { attempt, call, state } from "../server.js";

const HELP =
  "Rules label no row themselves. Each one decides the guess on its own rows, until your labels " +
  "there contradict it. The first rule that matches counts, and the model decides all other rows.";
const BY_CELLS = "A rule looks only at cells, so it also takes rows with other labels and guesses.";
const EXAMPLE =
  'if message contains "refund" then "billing"\n' +
  'if amount >= 500 and country != "US" then "fraud"';

/** `query` is the table's, from which a rule can be made. */
export async function openRules(query) {
  const stored = await attempt(() => call("rules"));
  if (!stored) return;
  const text = el(
    "textarea.code",
    { rows: 7, placeholder: EXAMPLE, spellcheck: "false" },
    stored.text,
  );
  const result = el("div", { "aria-live": "polite" });
  const label = select(
    state.job.classes.map((name) => [name, name]),
    query.label ?? query.guess ?? state.job.classes[0],
  );
  const refused = (message) => fill(result, warning(message));

  const send = (apply) => attempt(() => call("try-rules", { text: text.value, apply }), refused);
  const unknown = (names) =>
    `No row has the label ${names.map((name) => `“${name}”`).join(" or ")} yet. ` +
    "Check the spelling.";

  async function check() {
    const found = await send(false);
    if (!found) return null;
    const rows = found.coverage.map((line) => [
      el("code", line.rule),
      ...[line.covers, line.labeled, line.wrong].map(count),
    ]);
    fill(
      result,
      found.new_classes.length > 0 && warning(unknown(found.new_classes)),
      rows.length > 0 && table(["Rule", "Rows", "Labeled", "Labeled otherwise"], rows),
    );
    return found;
  }

  async function use() {
    const names = (await check())?.new_classes;
    if (
      !names ||
      (names.length && !(await ask("A new class", unknown(names), "Add the class", "Go back")))
    )
      return;
    if (!(await send(true))) return;
    dialog.close();
    say(
      text.value.trim()
        ? "Saved your rules. The model starts again with them."
        : "There are no rules now.",
      "saved",
    );
  }

  async function add() {
    const found = await attempt(() => call("draft-rule", { query, label: label.value }), refused);
    if (!found) return;
    const lines = text.value.trim() ? text.value.trim().split("\n") : [];
    const ending = lines.findLastIndex((line) => /^\s*else\b/i.test(line));
    text.value = lines.toSpliced(ending < 0 ? lines.length : ending, 0, found.rule).join("\n");
    check();
  }

  const searching =
    (query.search.trim() || query.filters.length > 0) && state.job.classes.length > 0;
  const narrowed = query.status !== "all" || query.label !== null || query.guess !== null;
  const mayLeave = () =>
    text.value.trim() === stored.text.trim() ||
    ask(
      "Discard your changes?",
      "These rules are not in use yet.",
      "Discard them",
      "Go on editing",
    );
  const dialog = openDialog(
    "Rules",
    [
      el("p.aside", HELP),
      searching
        ? el(
            "div.row",
            field("The rows that you searched for are", label),
            button("Add that as a rule", add),
          )
        : el(
            "p.aside",
            "If you search or filter the table first, you can turn that into a rule here.",
          ),
      searching && narrowed && warning(BY_CELLS),
      field("Your rules", text),
      result,
      el(
        "div.actions",
        button("Use these rules", use, "primary"),
        button("Count their rows", check),
      ),
    ],
    "medium",
    mayLeave,
  );
  text.focus();
  if (stored.text) check();
}
