// Labeling, skipping and undoing. Each says "Saved" only once the server has it on disk.

import { ask } from "./dom.js";
import { plural } from "./format.js";
import { notSaved, saved, say } from "./message.js";
import { attempt, call, state, tab } from "./server.js";

const [CONFLICT, WOULD_REPLACE] = [409, 428];
const OWED = "It counts as a mistake of the model's until you label it, and will come back.";

export const send = (path, body) => call(path, { key: state.job.key, tab: tab.name, ...body });

/**
 * `line` names a single row. Gives the server's answer, or `{kept: true}` if the user lets another
 * tab's label stand, or undefined if nothing was saved.
 */
export function labelRows({ line, ...body }) {
  const rows = line ? `row ${line}` : plural(body.rows.length, "row");
  const meant = body.label === null ? `no label on ${rows}` : `${rows} as ${body.label}`;
  const work = async () => {
    try {
      const found = await send("label", body);
      saved(body.rows, outcome(found, line), found.changed ? "saved" : "");
      return found;
    } catch (error) {
      if (error.status !== WOULD_REPLACE && error.status !== CONFLICT) throw error;
      const question = error.status === CONFLICT ? whoseLabel : whatOfLabels;
      const answer = await question(error.message, body.label);
      return answer?.again ? labelRows({ line, ...body, ...answer.again }) : answer;
    }
  };
  return attempt(work, (why) => notSaved(body.rows[0], `Not saved: ${meant}. ${why}`));
}

async function whatOfLabels(text, label) {
  const replace =
    label === null
      ? (await ask("Remove labels?", text, "Remove them", "Keep them")) || null
      : await ask("Some rows have a label", text, "Replace those too", "Label only the others");
  if (replace !== null) return { again: { existing: replace ? "replace" : "keep" } };
}

async function whoseLabel(text) {
  const { job } = await call("state");
  if (await ask("Changed in another tab", text, "Use mine", "Keep that")) {
    return { again: { seen: job.revision } };
  }
  say("The other tab's label stands.");
  return { kept: true };
}

function outcome({ changed, label, in_audit: inAudit }, line) {
  const rows = line ? `row ${line}` : plural(changed, "row");
  let text = label === null ? `Saved: no label on ${rows}.` : `Saved: ${rows} as ${label}.`;
  if (!changed && label === null) text = "Nothing changed, since none of those rows has a label.";
  else if (!changed) text = `Nothing changed${inAudit ? "" : ": those rows have a label already"}.`;
  if (!inAudit) return text;
  return `${text} Left out: ${plural(inAudit, "row")} to label one by one, to check the model.`;
}

export function skipRow({ line, ...body }) {
  const work = async () => {
    const found = await send("skip", body);
    saved([body.row], `Skipped row ${line}.${body.why === "audit" ? ` ${OWED}` : ""}`, "");
    return found;
  };
  return attempt(work, (why) => notSaved(body.row, `Not saved: skipping row ${line}. ${why}`));
}

export function undo(finding = false) {
  return attempt(async () => {
    const found = await send("undo", { opened: tab.opened, finding });
    const { undone, changed, restored } = found;
    if (undone?.skipped) say(`Undone: row ${undone.line} skipped.`);
    else if (undone) say(`Undone: row ${undone.line} as ${undone.label ?? "unlabeled"}.`);
    else if (changed) say(`Undone: the labels of ${plural(changed, "row")}.`);
    else if (restored.length) say(`Undone: the class is ${restored[0]} again.`);
    else say("That has been changed since, so there was nothing to undo.");
    return found;
  });
}
