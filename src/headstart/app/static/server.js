// Requests, and the state that all views share.

import { say } from "./message.js";

const POLL_MILLISECONDS = 500;
const PATIENCE_MILLISECONDS = 10_000;
const token = new URLSearchParams(location.search).get("token") ?? "";
const listeners = new Set();

/** `opened` is the revision at which this tab was opened, up to which any action may be undone. */
export const tab = { name: crypto.randomUUID(), opened: null };
export let state = null;
/** Why the server cannot be reached, or null. */
export let lost = null;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** With a body it is a POST. While the learner has no answer yet, it asks again. */
export async function call(path, body, signal) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
  for (;;) {
    let response, text;
    try {
      response = await fetch(`/api/${path}`, options);
      text = await response.text();
    } catch (error) {
      if (error.name === "AbortError") throw error;
      throw lose("The connection to headstart is lost.");
    }
    if (response.status === 403 && state?.guest) throw lose("This link does not work any more.");
    if (response.status === 403) throw lose("headstart was started again, with a new address.");
    if (response.status >= 500)
      throw new Refusal("headstart has a bug here. Its terminal has the details.");
    const found = JSON.parse(text);
    if (!response.ok) throw new Refusal(found.error, response.status);
    if (response.status === 202) continue;
    if (found?.state ?? found?.file) publish(found.state ?? found);
    return found;
  }
}

/** For a picture or a link. */
export const address = (path, parameters = {}) =>
  `${path}?${new URLSearchParams({ ...parameters, token })}`;

/** Calls `listener` whenever the state may have changed, until `signal` is aborted. */
export function subscribe(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

/** Calls `load` now and whenever `version()` changes, one call at a time. */
export function follow(version, load, signal) {
  let loaded, busy;
  async function check() {
    if (busy || lost || signal.aborted || !state.job) return;
    const wanted = JSON.stringify(version());
    if (wanted === loaded) return;
    [loaded, busy] = [wanted, true];
    await attempt(load);
    if (lost) loaded = undefined;
    busy = false;
    check();
  }
  subscribe(check, signal);
  check();
}

/** A controller that is aborted with `signal`, if not before. */
export function within(signal) {
  const own = new AbortController();
  if (signal.aborted) own.abort();
  signal.addEventListener("abort", () => own.abort(), { signal: own.signal });
  return own;
}

/** Gives what `work` gives, or shows its refusal through `show` and gives undefined. */
export async function attempt(work, show = (text) => say(text, "failed")) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Refusal) show(error.message);
    else if (error.name !== "AbortError") throw error;
  }
}

export async function poll() {
  await attempt(
    () => call("state", undefined, AbortSignal.timeout(PATIENCE_MILLISECONDS)),
    () => {},
  );
  setTimeout(poll, POLL_MILLISECONDS);
}

function publish(next) {
  // An answer to an earlier poll may arrive after that to a label.
  const overtaken =
    next.job && next.job.key === state?.job?.key && next.job.revision < state.job.revision;
  if (!overtaken) state = next;
  tab.opened ??= state.job?.revision ?? null;
  if (lost) say("The connection is back.");
  lost = null;
  for (const listener of [...listeners]) if (listeners.has(listener)) listener();
}

function lose(reason) {
  lost = reason;
  for (const listener of [...listeners]) listener();
  return new Refusal(reason);
}
