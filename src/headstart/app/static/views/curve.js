// The estimate against the number of labels, with its interval as a band.

import { svg } from "../dom.js";
import { count } from "../format.js";

const HEIGHT = 210;
const MARGIN = { left: 44, right: 14, top: 10, bottom: 38 };

/** Round values that span this range. */
function ticks(low, high) {
  const rough = (high - low || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => size >= rough);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  return Array.from({ length: Math.max(last - first, 1) + 1 }, (_, i) => (first + i) * step);
}

/** `points` are of the labels, the score, and the two ends. A score below 0 is drawn as 0. */
export function curve(points, width, name, format) {
  const xs = ticks(points[0][0], Math.max(points.at(-1)[0], points[0][0] + 4));
  const ys = ticks(Math.min(0.96, ...points.map((point) => Math.max(point[2], 0))), 1);
  const along = (values, from, to) => (value) =>
    from + ((to - from) * (value - values[0])) / (values.at(-1) - values[0]);
  const [x, y] = [
    along(xs, MARGIN.left, width - MARGIN.right),
    along(ys, HEIGHT - MARGIN.bottom, MARGIN.top),
  ];
  const path = (part, i) =>
    part.map((point) => `${x(point[0])},${y(Math.max(point[i], ys[0]))}`).join(" ");
  const [first, last] = [points[0], points.at(-1)];
  const description =
    `${name}: ${format(first[1])} at ${first[0]} labels, ` +
    `and ${format(last[1])} at ${last[0]}.`;
  return svg(
    "svg",
    { class: "curve", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": description },
    ys.map((value) => [
      svg("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ]),
    xs.map((value) =>
      svg(
        "text",
        { x: x(value), y: HEIGHT - MARGIN.bottom + 16, "text-anchor": "middle" },
        count(value),
      ),
    ),
    svg(
      "text",
      { x: (MARGIN.left + width) / 2, y: HEIGHT - 4, "text-anchor": "middle" },
      `${name}, by the number of labels`,
    ),
    svg("polygon", { points: `${path(points, 2)} ${path(points.toReversed(), 3)}` }),
    svg("polyline", { points: path(points, 1) }),
    svg("circle", { cx: x(last[0]), cy: y(Math.max(last[1], ys[0])), r: 3.5 }),
  );
}
