// The Find view: the rows that are likeliest to be of one class, and how many are left.

import { el, field, fill, redraw, select, undoButton } from "../dom.js";
import { count } from "../format.js";
import { labeler } from "../labeler.js";
import { attempt, call, follow, state, subscribe, within } from "../server.js";
import { resting } from "./label.js";

export function find(signal) {
  const [choice, tally, rows] = [el("div"), el("div.tally"), el("div")];
  let searching = { wanted: undefined, controller: null };
  let found = null;

  async function choose(label) {
    await attempt(() => call("find", { label: label || null }));
  }

  function rest(node, takeBack) {
    if (!found?.done) return resting(node, takeBack);
    redraw(node, "done", () =>
      el(
        "section.panel.resting",
        el("h2", "You may stop looking"),
        el("p", `You have very likely found 95% or more of ${state.job.find}.`),
        el(
          "div.actions",
          el("a.primary", { href: "#finish" }, "Save your file"),
          undoButton(takeBack),
        ),
      ),
    );
  }

  function draw() {
    if (!state.job) return;
    const { classes, find: wanted } = state.job;
    redraw(choice, [classes, wanted], () =>
      field(
        "Class to find",
        select(
          [["", "Choose a class"], ...classes.map((name) => [name, name])],
          wanted ?? "",
          choose,
        ),
      ),
    );
    redraw(tally, [wanted, found], () => wanted !== null && found && figures(found));
    if (wanted === searching.wanted) return;
    searching.controller?.abort();
    searching = { wanted, controller: within(signal) };
    const own = searching.controller.signal;
    fill(
      rows,
      wanted === null ? introduction() : labeler({ signal: own, finding: true, resting: rest }),
    );
  }

  subscribe(draw, signal);
  follow(
    () => [state.job.find, state.job.revision, state.job.planned],
    async () => {
      found = await call("search", undefined, signal);
      draw();
    },
    signal,
  );
  draw();
  return [el("section.panel.finding", choice, tally), rows];
}

function figures({ found, unfound }) {
  const figure = (number, text) => el("p", el("strong", number), el("span.aside", text));
  if (!unfound)
    return [figure(count(found), "found"), figure("?", "left: a few random rows will tell")];
  const [likely, low, high] = unfound.map(count);
  return [
    figure(count(found), "found"),
    figure(`about ${likely}`, `left, or ${low} to ${high} with 90% confidence`),
  ];
}

const introduction = () =>
  el(
    "section.panel.resting",
    el("h2", "Find the rows of a rare class"),
    el(
      "p",
      "You are shown the rows that are likeliest to be of it. " +
        "One in five is drawn at random, which tells how many are left.",
    ),
    el(
      "p.aside",
      "If the class is not in the list, label one such row first, or name the class in Start.",
    ),
  );
