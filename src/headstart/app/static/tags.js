// A label as the names in it, and a name as its parent and its child.

import { state } from "./server.js";

export const NO_TAGS = "none";
const [BETWEEN, PARENT_MARK] = ["; ", " > "];

/** A row has one class, or any number of tags. */
export function namesIn(label) {
  if (label === null || label === undefined) return [];
  return state.job.tags ? label.split(BETWEEN).filter((name) => name !== NO_TAGS) : [label];
}

export const labelOf = (tags) =>
  [...tags].sort((a, b) => a.localeCompare(b)).join(BETWEEN) || NO_TAGS;

/** The parent is "" where the name has none. */
export function family(name) {
  const at = name.indexOf(PARENT_MARK);
  if (at < 1) return { parent: "", child: name };
  return { parent: name.slice(0, at), child: name.slice(at + PARENT_MARK.length) };
}

/** What the job calls one of its classes. */
export const noun = () => (state.job.tags ? "tag" : "class");
