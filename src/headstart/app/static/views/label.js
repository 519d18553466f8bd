// The Label view.

import { activityBar, button, el, redraw, undoButton } from "../dom.js";
import { labeler } from "../labeler.js";
import { attempt, call, state, subscribe } from "../server.js";
import { nextStep } from "./step.js";

export function label(signal) {
  const step = nextStep("label", signal);
  const leaving = el("div");
  const leave = () => attempt(() => call("clean", { clean: false }));
  const draw = () =>
    redraw(
      leaving,
      Boolean(state.job?.clean && !state.guest),
      (isChecking) => isChecking && button("Stop checking labels", leave, "link"),
    );
  subscribe(draw, signal);
  draw();
  return [step, leaving, labeler({ signal, resting })];
}

/** In place of a row, while there is none to label. */
export function resting(node, takeBack) {
  const { step, activity, error } = state.job;
  redraw(node, [step, activity, error], () => {
    const done = step.action === "stop";
    const waiting = error
      ? el("p", "The next rows wait for the model.")
      : activityBar(activity ?? { title: "Working" });
    return el(
      "section.panel.resting",
      el("h2", done ? "You may stop" : "One moment"),
      done ? step.promise.map((line) => el("p", line)) : waiting,
      el(
        "div.actions",
        done && !state.guest && el("a.primary", { href: "#finish" }, "Save your file"),
        undoButton(takeBack),
      ),
    );
  });
}
