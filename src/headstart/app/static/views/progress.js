// The Progress view: how good the model is, and what deserves a look.

import { labelRows } from "../actions.js";
import { activityBar, button, el, redraw, table, warning } from "../dom.js";
import { accuracyRange, amount, count, direction, percent, plural } from "../format.js";
import { openRow } from "../labeler.js";
import { renameButton } from "../renaming.js";
import { attempt, call, follow, state, subscribe } from "../server.js";
import { curve } from "./curve.js";
import { givenGuesses } from "./given.js";
import { nextStep } from "./step.js";
import { teamPanels } from "./team.js";

export function progress(signal) {
  const [quality, warnings] = [el("section.panel"), el("div")];
  const [counts, confused, slips] = [el("section.panel"), el("section.panel"), el("section.panel")];
  const [given, changes] = [0, 1].map(() => el("section.panel", { hidden: true }));
  let found = null;

  function draw() {
    if (!found || !state.job) return;
    const { estimate, numeric, activity, learned } = state.job;
    const width = Math.max(quality.clientWidth - 40, 240);
    redraw(quality, [estimate, found.curve, width, !learned && activity], () => [
      numeric ? numberEstimate(estimate) : classEstimate(estimate),
      !learned && activity && el("p", activityBar(activity)),
      found.curve.length > 1 &&
        curve(
          found.curve,
          width,
          numeric ? "R squared" : "Accuracy",
          numeric ? (x) => x.toFixed(2) : (x) => `${Math.round(100 * x)}%`,
        ),
    ]);
    redraw(warnings, found.warnings, (texts) => texts.map((text) => warning(text)));
    changes.hidden = !found.changes;
    if (found.changes) redraw(changes, found.changes, changeList);
    given.hidden = !found.given;
    if (found.given) redraw(given, found.given, givenGuesses);
    redraw(counts, [found.classes, found.parents, state.job.margin], countTable);
    redraw(confused, [found.confused, Boolean(estimate)], confusedPairs);
    redraw(slips, [found.slips, found.wrong], ([rows, wrong]) => slipList(rows, wrong, signal));
  }

  const version = () => [
    state.job.revision,
    state.job.learned,
    state.job.assessed,
    found?.curve_pending && Math.floor(Date.now() / 1000),
  ];
  follow(
    version,
    async () => {
      found = await call("progress", undefined, signal);
      draw();
    },
    signal,
  );
  subscribe(draw, signal);
  window.addEventListener("resize", draw, { signal });
  const team = teamPanels(signal);
  const panels = state.job.numeric
    ? [quality, changes, team]
    : el("div.panels", quality, changes, team, given, counts, !state.job.tags && [confused, slips]);
  return [nextStep("progress", signal), warnings, panels];
}

const changeList = (lines) => [
  el("h2", "Since the earlier files"),
  lines.length ? lines.map((line) => el("p", line)) : el("p.aside", "No change shows so far."),
];

const NO_ESTIMATE =
  "There is no estimate yet. It takes two different labels, " +
  "and five on rows that are like the rest, such as those drawn at random.";
const basis = (labels) =>
  `This rests on the ${count(labels)} labels that the model did not pick, ` +
  `and assumes that their rows are like the rest.`;

function classEstimate(estimate) {
  const heading = el("h2", "Expected accuracy on the other rows");
  if (!estimate) return [heading, el("p.aside", NO_ESTIMATE)];
  return [
    heading,
    el("p.figure", el("strong", accuracyRange(estimate)), el("span.aside", "a 90% interval")),
    el(
      "p.aside",
      state.job.tags && "A row with some tags wrong or missing counts as partly right. ",
      `Always answering the most common label would give ${percent(estimate.baseline)}. ` +
        `${basis(estimate.n_labels)}`,
    ),
  ];
}

function numberEstimate(estimate) {
  const heading = el("h2", "Expected error on the other rows");
  if (!estimate) return [heading, el("p.aside", NO_ESTIMATE)];
  const [low, high] = estimate.interval.map((end) => end.toFixed(2));
  return [
    heading,
    el(
      "p.figure",
      el("strong", amount(estimate.error)),
      el("span.aside", `on average, and under ${amount(estimate.margin)} for nine rows in ten`),
    ),
    el(
      "p.aside",
      `Always answering the mean would miss by ${amount(estimate.baseline)}. ` +
        `R squared is ${low} to ${high}, a 90% interval. ${basis(estimate.n_labels)}`,
    ),
  ];
}

function likelyRows(likely) {
  if (!likely) return "–";
  const shares = state.job.margin !== null;
  const text = (rows) => (shares ? `${((100 * rows) / state.rows).toFixed(1)}%` : count(rows));
  return [text(likely[0]), el("div.aside", `${text(likely[1])} to ${text(likely[2])}`)];
}

function countTable([classes, parents]) {
  const most = Math.max(1, ...classes.map((line) => line.count?.[0] ?? 0));
  const sorted = classes.toSorted(
    (a, b) => (b.count?.[0] ?? b.labeled) - (a.count?.[0] ?? a.labeled),
  );
  const rows = sorted.map(({ name, labeled, count: likely, recall }) => [
    [
      el("a", { href: `#table?${new URLSearchParams({ label: name })}`, dir: "auto" }, name),
      likely && el("div.bar", { style: { width: `${(100 * likely[0]) / most}%` } }),
    ],
    count(labeled),
    likelyRows(likely),
    recall === null ? "–" : percent(recall),
  ]);
  const sums = parents.map((own) => [own.name, count(own.labeled), likelyRows(own.count)]);
  const likely = state.job.margin === null ? "Likely rows" : "Likely share";
  const [heading, each] = state.job.tags ? ["Tags", "Tag"] : ["Classes", "Class"];
  return [
    el("h2", heading),
    el("p.aside", "The likely figures are for the whole file, with a 90% interval."),
    rows.length > 0 && table([each, "Labeled", likely, "The model finds"], rows),
    sums.length > 0 && table(["Parent", "Labeled", likely], sums),
    rows.length > 0 && el("div.actions", renameButton()),
  ];
}

function confusedPairs([pairs, estimated]) {
  const none = estimated ? "None so far." : "These show once there is an estimate.";
  return [
    el("h2", "Classes that get confused"),
    el(
      "p.aside",
      pairs.length
        ? "What the model said of your labeled rows, where it had not seen their labels."
        : none,
    ),
    pairs.length > 0 &&
      table(
        ["Your label", "Its guess", "Rows"],
        pairs.map(([given, guess, rows]) => [given, guess, count(rows)]),
        "pairs",
      ),
  ];
}

function slipList(slips, wrong, signal) {
  const confirm = (row, line, label) =>
    labelRows({ rows: [row], line, label, seen: state.job.revision });
  const check = async () => {
    if (await attempt(() => call("clean", { clean: true }))) location.hash = "label";
  };
  const item = ({ row, line, label, likelier, excerpt }) =>
    el(
      "li",
      el(
        "div",
        el(
          "p",
          `Row ${line} is `,
          el("b", label),
          ", but your other labels point to ",
          el("b", likelier),
          ".",
        ),
        el("p.aside.cut", { dir: direction(excerpt) }, excerpt),
      ),
      button("It is right", () => confirm(row, line, label), "plain", {
        "aria-label": `Row ${line} is right`,
      }),
      button("Look again", () => openRow(row, signal), "plain", {
        "aria-label": `Look again at row ${line}`,
      }),
    );
  return [
    el("h2", "Possible slips"),
    el(
      "p.aside",
      slips.length
        ? `${plural(slips.length, "label")} to check. A label stands until you change it.`
        : "None of your labels looks like a slip.",
    ),
    el("ul.slips", slips.map(item)),
    wrong.length > 0 && [
      el("p.aside", wrong),
      el("div.actions", button("Check the doubtful labels", check)),
    ],
  ];
}
