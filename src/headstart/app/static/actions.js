// Labeling, skipping and undoing. Each says "Saved" only once the server has it on disk.

import { ask } from "./dom.js";
import { plural } from "./format.js";
import { attempt, call, say, state, tab } from "./server.js";

const [CONFLICT, WOULD_REPLACE] = [409, 428];

/** Each class's key, by its name. */
export const classKeys = () => new Map(Object.entries(state.job.keys));

/** The class whose key this is. On some keyboards the digits need Shift, so their places count too. */
export function classOfKey(event) {
  const digit = /^\d$/.test(event.key) ? event.key : !event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1];
  return [...classKeys()].find(([, own]) => own === digit)?.[0];
}

export const send = (path, body) => call(path, { key: state.job.key, tab: tab.name, ...body });
const notSaved = (text) => say(`Not saved. ${text}`, "failed");

/**
 * `line` names a single row. Gives the server's answer, or `{kept: true}` if she lets another
 * tab's label stand, or undefined if nothing was saved.
 */
export function labelRows({ line, ...body }) {
  return attempt(async () => {
    let found;
    try {
      found = await send("label", body);
    } catch (error) {
      if (error.status === WOULD_REPLACE) {
        const existing = await ask("Some rows have a label", error.message, "Replace those too", "Label only the others");
        return existing === null ? undefined : labelRows({ ...body, existing: existing ? "replace" : "keep" });
      }
      if (error.status !== CONFLICT) throw error;
      const { job } = await call("state");
      if (!(await ask("Changed in another tab", error.message, "Use mine", "Keep that"))) {
        say("The other tab's label stands.");
        return { kept: true };
      }
      return labelRows({ line, ...body, seen: job.revision });
    }
    const rows = line ? `row ${line}` : plural(found.changed, "row");
    const audit = found.in_audit ? ` Left out: ${plural(found.in_audit, "row")} that must be labeled one by one, to check the model.` : "";
    say((found.label === null ? `Saved: no label on ${rows}.` : `Saved: ${rows} as ${found.label}.`) + audit, "saved");
    return found;
  }, notSaved);
}

export function skipRow({ line, ...body }) {
  return attempt(async () => {
    const found = await send("skip", body);
    say(`Skipped row ${line}.`);
    return found;
  }, notSaved);
}

export function undo(finding = false) {
  return attempt(async () => {
    const found = await send("undo", { opened: tab.opened, finding });
    const { undone, changed, restored } = found;
    if (undone) say(`Undone: row ${undone.line} ${undone.skipped ? "skipped" : `as ${undone.label ?? "unlabeled"}`}.`);
    else if (changed) say(`Undone: the labels of ${plural(changed, "row")}.`);
    else if (restored.length) say(`Undone: the class is ${restored[0]} again.`);
    else say("That has been changed since, so there was nothing to undo.");
    return found;
  });
}

export const isUndo = (event) => (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
export const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
