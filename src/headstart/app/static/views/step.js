// The one next step, which several views show.

import { button, el, redraw } from "../dom.js";
import { plural } from "../format.js";
import { openRow } from "../labeler.js";
import { state, subscribe } from "../server.js";

const GOING_ON = { label: "Go on labeling", finish: "Go to Finish" };

/** It has a link unless the step is taken in the view `here`. */
export function nextStep(here, signal) {
  const node = el("div");
  const draw = () =>
    state.job &&
    redraw(node, state.job.step, ({ action, text, view, owed }) =>
      el(
        `div.step.${action}`,
        el("p", here !== "label" && el("b", "Next: "), text),
        owed.length > 0 &&
          button(
            `Label ${plural(owed.length, "skipped row")}`,
            () => openRow(owed[0], signal),
            "link",
          ),
        view !== here &&
          el(here === "label" ? "a" : "a.primary", { href: `#${view}` }, GOING_ON[view]),
      ),
    );
  subscribe(draw, signal);
  draw();
  return node;
}
