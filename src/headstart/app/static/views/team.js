// The panels of Progress about several people: their agreement, and the rows that they dispute.

import { labelRows, undo } from "../actions.js";
import { ask, button, el, redraw, table } from "../dom.js";
import { count, direction, percent } from "../format.js";
import { isShortcut } from "../gestures.js";
import { openRow } from "../labeler.js";
import { say } from "../message.js";
import { attempt, call, follow, state } from "../server.js";

// With many people at work, the figures need not follow every label.
const REFRESH_MILLISECONDS = 2000;

/** Both stay hidden for someone who works alone. */
export function teamPanels(signal) {
  const [people, disputes] = [0, 1].map(() => el("section.panel", { hidden: true }));
  let [revision, loaded, hasDecided] = [null, 0, false];

  async function load() {
    [revision, loaded] = [state.job.revision, Date.now()];
    const found = await call("team", undefined, signal);
    people.hidden = !found;
    disputes.hidden = !found?.disputes.length;
    if (!found) return;
    redraw(people, [found.lines, found.people], () => agreement(found, withdraw));
    redraw(disputes, found.disputes, (rows) => disputeList(rows, decide, signal));
  }

  async function withdraw(name) {
    const text = `The link of ${name} stops working at once. Their labels stay.`;
    if (!(await ask("Withdraw this link?", text, "Withdraw it", "Keep it"))) return;
    if (await attempt(() => call("withdraw", { name }))) say(`The link of ${name} is withdrawn.`);
    attempt(load);
  }

  async function decide({ row, line }, label) {
    await labelRows({ rows: [row], line, label, seen: revision });
    hasDecided = true;
    attempt(load);
  }

  async function takeBack(event) {
    if (!hasDecided || !isShortcut(event, "z") || document.querySelector("dialog[open]")) return;
    await undo();
    attempt(load);
  }

  document.addEventListener("keydown", takeBack, { signal });
  const isDue = () => Date.now() - loaded >= REFRESH_MILLISECONDS;
  follow(() => (isDue() ? state.job.revision : revision), load, signal);
  return [people, disputes];
}

function agreement({ lines, people }, withdraw) {
  const row = ({ person, labeled, shared, agreement: share, invited }) => [
    el("bdi", person),
    count(labeled),
    count(shared ?? 0),
    share == null ? "–" : percent(share),
    invited &&
      button("Withdraw link", () => withdraw(person), "link", {
        "aria-label": `Withdraw the link of ${person}`,
      }),
  ];
  return [
    el("h2", "Agreement"),
    el("p", lines[0] ?? "No row has been given to a second person yet."),
    table(["Person", "Labeled", "Shared rows", "Same answer", ""], people.map(row)),
  ];
}

function disputeList(rows, decide, signal) {
  const item = (dispute) =>
    el(
      "li",
      el(
        "div",
        el("p", `Row ${dispute.line}`),
        el("p.aside.cut", { dir: direction(dispute.excerpt) }, dispute.excerpt),
      ),
      dispute.answers.map(({ label, people }) =>
        button(`${label} (${people.join(", ")})`, () => decide(dispute, label), "plain", {
          "aria-label": `Decide row ${dispute.line} as ${label}`,
        }),
      ),
      button("Read it", () => openRow(dispute.row, signal), "plain", {
        "aria-label": `Read row ${dispute.line}`,
      }),
    );
  return [
    el("h2", "Disputed rows"),
    el("p.aside", "Your decision becomes the label, and everyone's answers are kept."),
    el("ul.slips", rows.map(item)),
  ];
}
