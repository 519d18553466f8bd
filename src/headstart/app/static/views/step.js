// The one next step, which several views show.

import { el, redraw } from "../dom.js";
import { state, subscribe } from "../server.js";

const GOING_ON = { label: "Go on labeling", finish: "Go to Finish" };

/** It has a link unless the step is taken in the view `here`. */
export function nextStep(here, signal) {
  const node = el("div");
  const draw = () =>
    state.job &&
    redraw(node, state.job.step, ({ action, text, view }) =>
      el(`div.step.${action}`,
        el("p", here !== "label" && el("b", "Next: "), text),
        view !== here && el(here === "label" ? "a" : "a.primary", { href: `#${view}` }, GOING_ON[view]),
      ),
    );
  subscribe(draw, signal);
  draw();
  return node;
}
