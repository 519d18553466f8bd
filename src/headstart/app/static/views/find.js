// The Find view: the rows that are likeliest to be of one class, and how many are left.

import { el, field, fill, redraw, select, undoButton } from "../dom.js";
import { exactPercent } from "../format.js";
import { labeler } from "../labeler.js";
import { attempt, call, follow, state, subscribe, within } from "../server.js";
import { resting } from "./label.js";

const RECALLS = [0.8, 0.9, 0.95, 0.99];

export function find(signal) {
  const [choice, tally, rows] = [el("div.row"), el("div.tally"), el("div")];
  let searching = { wanted: undefined, recall: null, controller: null };
  let found = null;

  const choose = (label, recall) => attempt(() => call("find", { label: label || null, recall }));

  // Beside an accuracy a search only helps, until the user makes it what the file is saved for.
  const keep = () => state.job.searching || choose(state.job.find, state.job.recall);

  function rest(node, takeBack) {
    if (!found?.done) return resting(node, takeBack);
    redraw(node, found.lines, () =>
      el(
        "section.panel.resting",
        el("h2", "You may stop looking"),
        el("p", found.lines[0]),
        el(
          "div.actions",
          el("a.primary", { href: "#finish", onclick: keep }, "Save your file"),
          undoButton(takeBack),
        ),
      ),
    );
  }

  function draw() {
    if (!state.job) return;
    const { classes, find: wanted, recall } = state.job;
    const recalls = [...new Set([...RECALLS, recall])].sort().map((x) => [x, exactPercent(x)]);
    redraw(choice, [classes, wanted, recall], () => [
      field(
        "Class to find",
        select(
          [["", "Choose a class"], ...classes.map((name) => [name, name])],
          wanted ?? "",
          choose,
        ),
      ),
      wanted !== null &&
        field(
          "Share to find",
          select(recalls, recall, (share) => choose(wanted, Number(share))),
        ),
    ]);
    const [main, ...others] = (wanted !== null && found?.lines) || [];
    redraw(tally, [main, others], () => main && [el("p", main), el("p.aside", others.join(" "))]);
    if (wanted === searching.wanted && recall === searching.recall) return;
    searching.controller?.abort();
    searching = { wanted, recall, controller: within(signal) };
    const own = searching.controller.signal;
    fill(
      rows,
      wanted === null ? introduction() : labeler({ signal: own, finding: true, resting: rest }),
    );
  }

  subscribe(draw, signal);
  follow(
    () => [state.job.find, state.job.recall, state.job.revision, state.job.planned],
    async () => {
      found = await call("search", undefined, signal);
      draw();
    },
    signal,
  );
  draw();
  return [el("section.panel.finding", choice, tally), rows];
}

const introduction = () =>
  el(
    "section.panel.resting",
    el("h2", "Find the rows of a rare class"),
    el(
      "p",
      "You are shown the rows that are likeliest to be of it. " +
        "Once those become rare, a random sample tells when you may stop.",
    ),
    el(
      "p.aside",
      "If the class is not in the list, label one such row first, or name the class in Start.",
    ),
  );
