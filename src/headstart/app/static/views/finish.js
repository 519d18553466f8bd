// The Finish view: choose an accuracy, keep its promise, and save the file.

import { activityBar, button, el, field, redraw, warning } from "../dom.js";
import { exactPercent, plural } from "../format.js";
import { say } from "../message.js";
import { address, attempt, call, follow, state, subscribe } from "../server.js";
import { shareGoal } from "./shares.js";
import { nextStep } from "./step.js";

export function finish(signal) {
  const [search, offers, promise, saving] = [el("div"), el("div"), el("div"), el("div")];
  const other = el("input", { type: "number", min: 1, max: 100, step: "any", required: true });
  const step = nextStep("finish", signal);
  const [tuning, tagColumns] = [0, 1].map(() => el("input", { type: "checkbox" }));
  let found = null;
  let promised = [];
  let writing = false;
  let considered = null;

  const choose = (accuracy) => attempt(() => call("accuracy", { accuracy }));

  async function load() {
    found = await call("costs", { accuracy: considered }, signal);
    draw();
  }

  async function loadPromise() {
    const { step } = state.job;
    const isKept = step.action === "stop" && !state.job.clean;
    promised = isKept ? step.promise : await call("promise", undefined, signal);
    draw();
  }

  function draw() {
    if (!state.job) return;
    const { job } = state;
    const hasGoal = job.accuracy !== null || job.margin !== null || job.searching;
    step.hidden = !hasGoal || job.step.action === "stop";
    redraw(search, [job.searching, job.find, job.recall, job.margin], () => otherGoal(job));
    redraw(offers, [found, job.accuracy], () =>
      found
        ? offerList(found.costs, job.accuracy, choose)
        : activityBar({ title: "Working out the costs" }),
    );
    redraw(promise, [hasGoal, promised], () => promiseSoFar(hasGoal, promised));
    redraw(saving, [state.export, job.step.action, job.accuracy], () =>
      savePanel(job, state.export, tuning, tagColumns),
    );
    if (writing && !state.export.activity && !state.export.error && state.export.files) {
      say(`Saved ${state.export.files.out}`, "saved");
      saving.querySelector(".saved-files").focus();
    }
    writing = Boolean(state.export?.activity);
  }

  const consider = (event) => {
    event.preventDefault();
    considered = Number((other.value / 100).toPrecision(10));
    attempt(load);
  };
  if (!state.job.numeric) follow(() => [state.job.learned, state.job.accuracy], load, signal);
  follow(() => [state.job.revision, state.job.accuracy, state.job.step], loadPromise, signal);
  subscribe(draw, signal);
  draw();
  if (state.job.numeric) return el("section.panel", el("h2", "Save your file"), saving);
  const goals = [
    search,
    el(
      "p.aside",
      "You then label rows until the file is that accurate, and may change your mind at any " +
        "time. The numbers of labels are forecasts, and may be half or twice the real ones.",
    ),
    offers,
    el(
      "form.row",
      { onsubmit: consider },
      field("Another accuracy, in percent", other),
      el("button.plain", "Show its cost"),
    ),
    shareGoal(signal),
  ];
  // Someone who may stop has come to save, so that is the first thing in sight.
  const panels =
    state.job.step.action === "stop"
      ? [
          ["Save your file", promise, step, saving],
          ["Or choose another goal", goals],
        ]
      : [
          ["1. Choose how accurate your file must be", goals],
          ["2. Label until you may stop", promise, step],
          ["3. Save your file", saving],
        ];
  return panels.map(([title, ...parts]) => el("section.panel", el("h2", title), parts));
}

function offerList(costs, chosen, choose) {
  const offer = ({ accuracy, expected: labels }) => {
    const cost =
      labels !== undefined &&
      el("span", labels ? `about ${plural(labels, "more label")}` : "no more labels");
    const content = [el("strong", exactPercent(accuracy)), cost];
    return button(content, () => accuracy !== chosen && choose(accuracy), "offer", {
      "aria-pressed": String(accuracy === chosen),
    });
  };
  const unknown = costs[0].total === undefined && state.job.labeled < state.rows;
  return [
    el("div.offers", { role: "group", "aria-label": "Accuracy" }, costs.map(offer)),
    unknown &&
      el("p.aside", "The costs show once the model has an estimate. You may choose before that."),
  ];
}

function otherGoal({ searching, find, recall, margin }) {
  const goal = searching
    ? [`find ${exactPercent(recall)} of the rows of `, el("b", { dir: "auto" }, find)]
    : margin !== null && "know each class's share, which Progress shows";
  const rest = ". You need no accuracy for that, and choosing one replaces it.";
  return goal && el("p", "Your goal is to ", goal, rest);
}

function promiseSoFar(hasGoal, [main, ...rest]) {
  if (main) return [el("p.promise", main), rest.length > 0 && el("p.aside", rest.join(" "))];
  return (
    !hasGoal &&
    el(
      "p.aside",
      "Choose an accuracy first. Without one, you can still save a file with the model's guesses.",
    )
  );
}

function savePanel({ step, target, numeric, tags, tunable }, run, tuning, tagColumns) {
  const save = () =>
    attempt(() => call("save", { tuning: tuning.checked, tag_columns: tagColumns.checked }));
  const kept = step.action === "stop";
  const meaning =
    `You get a copy of ${state.file} with your labels in ${target} ` +
    `and every row's answer in ${target}_predicted, a report, and the model.`;
  const offer =
    tunable &&
    el("label.aside.check", tuning, "Also try to improve the saved model, which takes minutes");
  const ready = run?.files && !run.activity;
  return [
    el(
      "p.aside",
      meaning,
      !kept &&
        !numeric &&
        " You may save at any time. Rows that you are yet to check are then left blank.",
    ),
    run?.activity
      ? el("p", activityBar(run.activity), el("span.aside", " You can go on labeling."))
      : el(
          "div.actions",
          button(
            ready ? "Save again" : "Save my file",
            save,
            kept || numeric ? "primary" : "plain",
          ),
          offer,
          tags && el("label.aside.check", tagColumns, "Also add a column for each tag"),
        ),
    run?.error && el("div", { role: "alert" }, warning(`The file was not saved. ${run.error}`)),
    ready && savedFiles(run),
  ];
}

function modelUse(path) {
  const ending = state.file.match(/\.\w+(\.gz)?$/)?.[0] ?? ".csv";
  const command = `headstart predict "${path.split(/[\\/]/).at(-1)}" new_rows${ending}`;
  const text = "To label another file with the same columns, run this in the model's folder:";
  return [el("p.aside", text), el("pre", command)];
}

function savedFiles({ files, verdict, warnings, behind, command }) {
  const line = (name, title, text, attributes) =>
    files[name] &&
    el(
      "li",
      el("div", el("b", title), el("p.aside.path", files[name])),
      el("a.plain", { href: address(`/saved/${name}`), ...attributes }, text),
    );
  return el(
    "div.saved-files",
    { role: "region", "aria-label": "Saved files", tabindex: -1 },
    behind &&
      warning("You have changed labels or settings since. Save again to have them in the file."),
    verdict && el("p.promise", verdict),
    el(
      "ul.slips",
      line("out", "Your file", "Download", { download: true }),
      line("codebook", "The codebook, with counts and examples", "Download", { download: true }),
      line("counts", "The table of counts and shares", "Download", { download: true }),
      line("report", "The report", "Open", { target: "_blank", rel: "noopener" }),
      line("model", "The model", "Download", { download: true }),
    ),
    files.model && modelUse(files.model),
    warnings.map((text) => warning(text)),
    el("details", el("summary", "Go on from the command line"), el("pre", command)),
  );
}
