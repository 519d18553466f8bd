// The panel of the Progress view that tells how good someone else's guesses are.

import { el, table } from "../dom.js";
import { accuracyRange, count, percent, plural } from "../format.js";

const LISTED = 8;
const share = (value) => `${(100 * value).toFixed(1)}%`;

/** `quality` is null until a row with a guess has a label. */
export function givenGuesses({ quality, unusable }) {
  return [
    el("h2", "The given guesses"),
    quality
      ? [accuracy(quality), confusions(quality.confused), shares(quality)]
      : el("p.aside", "Label some rows to learn how good they are."),
    unusable && el("p.aside", unusable),
    el("p", el("a", { href: "#table?status=differing" }, "Rows that differ from their guess")),
  ];
}

function accuracy(quality) {
  const { interval, labeled, agreeing } = quality;
  const guessed = `the ${plural(quality.guessed, "row")} whose guess names a class`;
  if (quality.accuracy === null)
    return el(
      "p.aside",
      `They agree with ${count(agreeing)} of ${plural(labeled, "label")}. ` +
        "Five rows drawn at random give a first estimate.",
    );
  if (interval[0] === interval[1])
    return el("p.figure", el("strong", percent(interval[0])), el("span.aside", `of ${guessed}`));
  return [
    el("p.figure", el("strong", accuracyRange(quality)), el("span.aside", "right, a 90% interval")),
    el(
      "p.aside",
      `This is for ${guessed}, and rests on ${plural(quality.n_labels, "label")} ` +
        "that the model did not pick.",
    ),
  ];
}

function confusions(pairs) {
  const rows = pairs.slice(0, LISTED).map(([label, guess, n]) => [label, guess, count(n)]);
  return rows.length > 0 && table(["Your label", "Given guess", "Rows"], rows, "pairs");
}

function shares(quality) {
  const gap = ([, line]) => Math.abs(line.guessed - line.likely);
  const rows = Object.entries(quality.shares)
    .sort((a, b) => gap(b) - gap(a))
    .slice(0, LISTED)
    .map(([name, { guessed, likely, low, high }]) => [
      el("bdi", name),
      share(guessed),
      [share(likely), el("div.aside", `${share(low)} to ${share(high)}`)],
    ]);
  const names = ["Class", "Share of the guesses", "Likely share of the rows"];
  return quality.accuracy !== null && table(names, rows);
}
