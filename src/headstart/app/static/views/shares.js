// The part of the Finish view in which the classes' shares become the goal.

import { button, el, field, redraw, select } from "../dom.js";
import { attempt, call, state, subscribe } from "../server.js";

const USUAL_POINTS = 3;

export function shareGoal(signal) {
  const content = el("div");
  const choose = (margin, by) => attempt(() => call("shares", { margin, by: by || null }));

  function form({ margin, by, columns }) {
    const points = el("input", {
      type: "number",
      min: 0.1,
      max: 49,
      step: "any",
      required: true,
      value: margin === null ? USUAL_POINTS : Number((100 * margin).toPrecision(10)),
    });
    const groups = select([["", "No column"], ...columns.map((name) => [name, name])], by ?? "");
    const submit = (event) => {
      event.preventDefault();
      choose(Number((points.value / 100).toPrecision(10)), groups.value);
    };
    return el(
      "form.row",
      { onsubmit: submit },
      field("To within so many points", points),
      field("Also for each value of", groups),
      el("button.plain", margin === null ? "Make this my goal" : "Change my goal"),
      margin !== null && button("Drop this goal", () => choose(null, null), "quiet"),
    );
  }

  const draw = () =>
    state.job && redraw(content, [state.job.margin, state.job.by], () => form(state.job));
  subscribe(draw, signal);
  draw();
  return el(
    "details.shares",
    { open: state.job.margin !== null },
    el("summary", "I need each class's share, and not every row's label"),
    el("p.aside", "You label rows drawn at random until the shares are known well enough."),
    content,
  );
}
