// The Start view: the file as it was read, the columns' kinds, the target and its classes.

import { ask, button, el, field, fill, select, warning } from "../dom.js";
import { count, direction, plural } from "../format.js";
import { say } from "../message.js";
import { attempt, call, state, tab } from "../server.js";
import { classList, noEdits } from "./class_list.js";
import { earlierFiles } from "./earlier_files.js";
import { agreeTo, languageModel } from "./language_model.js";

const KINDS = {
  number: "Number",
  date: "Date",
  category: "Category",
  text: "Text",
  picture: "Picture",
  ignore: "Left out",
  guesses: "Given guesses",
  guess_confidence: "Their confidence",
};
// A wider table is shown in parts.
const COLUMNS_AT_ONCE = 100;
const NEW = "";
// By column, what has been chosen and not yet applied. It outlasts a visit to another view.
const drafts = new Map();

export function start(signal) {
  const [form, preview] = [el("form.panel.choice"), el("section.panel")];
  const problem = el("div", { role: "alert" });
  const name = el("input", {
    type: "text",
    dir: "auto",
    required: true,
    placeholder: "such as topic",
    maxlength: 100,
  });
  // The corrections outlast a change of the target.
  const corrected = new Map();
  let file, draft, classes, llm, earlier;
  let shown = COLUMNS_AT_ONCE;

  async function load(target) {
    const found = await attempt(
      () => call("preview", { target }, signal),
      (text) => fill(problem, warning(text)),
    );
    if (!found) return form.append(problem);
    if (target !== null && target !== chosen()) return;
    if (!drafts.has(found.target)) drafts.set(found.target, { task: null, edits: noEdits() });
    [file, draft] = [found, drafts.get(found.target)];
    classes = classList(found.classes, draft.edits);
    llm ??= languageModel(found.llm);
    const ticked = earlier?.choice() ?? [];
    earlier = earlierFiles(
      found.earlier.map(({ name, chosen }) => ({ name, chosen: chosen || ticked.includes(name) })),
    );
    fill(problem, found.trouble && warning(found.trouble));
    drawForm();
    drawPreview();
    if (target !== null) form.querySelector("select").focus();
  }

  // The form is that of another column until the chosen one has loaded.
  const chosen = () => form.querySelector("select").value;
  const task = () => draft.task ?? file.task;

  function drawForm() {
    const targets = [[NEW, "A new column"], ...file.targets.map(targetOption)];
    const kinds = [
      ["classification", "Classes"],
      ["tags", "Tags: any number a row"],
      ["regression", "Numbers"],
    ];
    const chooseTask = (value) => {
      draft.task = value;
      classes.node.hidden = llm.node.hidden = value === "regression";
    };
    classes.node.hidden = llm.node.hidden = task() === "regression";
    fill(
      form,
      el("h2", "What do you want to label?"),
      el(
        "div.row",
        field("Column of labels", select(targets, file.target, load)),
        file.target === NEW && field("Its name", name),
        field("The labels are", select(kinds, task(), chooseTask)),
      ),
      file.labeled > 0 && el("p.aside", existing(file)),
      classes.node,
      earlier.node,
      llm.node,
      problem,
      el(
        "div.actions",
        el(
          "button.primary",
          state.job?.target === file.target ? "Apply and go on" : "Start labeling",
        ),
        el(
          "span.aside",
          `${state.file} is never changed. Your labels are kept beside it, in ${file.store}.`,
        ),
      ),
    );
  }

  function drawPreview() {
    const columns = file.columns.slice(0, shown);
    const head = el("tr", el("th", { scope: "col" }, "Row"), columns.map(heading));
    const rows = file.lines.map((line, i) =>
      el(
        "tr",
        el("th", { scope: "row" }, line),
        columns.map((column) =>
          el(
            `td.${kindOf(column) ?? "target"}`,
            el("div", { dir: direction(column.cells[i]) }, column.cells[i]),
          ),
        ),
      ),
    );
    const more = () => {
      shown += COLUMNS_AT_ONCE;
      drawPreview();
    };
    fill(
      preview,
      el("h2", "Your file, as it was read"),
      el(
        "p.aside",
        `${plural(state.rows, "row")} and ${plural(file.columns.length, "column")}. ` +
          `Correct a column's kind if it is wrong, or mark it as someone else's guesses.`,
      ),
      file.notices.map(({ text, warn }) => (warn ? warning(text) : el("p.aside", text))),
      el(
        "div.scroll",
        { tabindex: 0, role: "region", "aria-label": "The first rows" },
        el("table.preview", el("thead", head), el("tbody", rows)),
      ),
      shown < file.columns.length &&
        button(`Show more of the ${count(file.columns.length)} columns`, more),
    );
  }

  const kindOf = (column) => column.kind && (corrected.get(column.name) ?? column.kind);

  function heading(column, i) {
    const title = el("div", { dir: "auto", title: column.name }, column.name);
    if (!column.kind)
      return el("th.target", { scope: "col" }, title, el("span.tag", "Your labels"));
    const why = el("div.aside", { hidden: kindOf(column) !== "ignore" }, column.why);
    const correct = (kind) => {
      corrected.set(column.name, kind);
      if (state.job) say("The change counts once you apply it.");
      why.hidden = kind !== "ignore";
      for (const row of preview.querySelectorAll("tbody tr")) row.cells[i + 1].className = kind;
    };
    const options = [...new Set([...column.choices, column.kind])].map((kind) => [
      kind,
      KINDS[kind],
    ]);
    return el(
      "th",
      { scope: "col" },
      title,
      select(options, kindOf(column), correct, { "aria-label": `Kind of ${column.name}` }),
      why,
    );
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (chosen() !== file.target) return;
    if (file.task === "tags" && task() === "classification" && !(await leaveTags(file))) return;
    if (task() !== "regression" && !(await classes.addTyped())) return;
    const choice = {
      target: file.target === NEW ? name.value : file.target,
      new: file.target === NEW,
      task: task(),
      tab: tab.name,
      kinds: Object.fromEntries(
        file.columns.filter(kindOf).map((column) => [column.name, kindOf(column)]),
      ),
      ...classes.choice(),
      llm: llm.choice(),
      learn_from: earlier.choice(),
    };
    const found = await attempt(
      () => call("start", choice),
      (text) => fill(problem, warning(text)),
    );
    if (!found) return;
    drafts.delete(file.target);
    say("");
    if (found.question) await agreeTo(found.question);
    location.hash = "label";
  });
  load(null);
  return [form, preview];
}

const leaveTags = ({ classes }) =>
  !classes.some((own) => own.labeled) ||
  ask(
    "One class a row?",
    "Each combination of tags in your labels becomes a class of its own.",
    "Use classes",
    "Go back",
  );

function targetOption({ name, filled }) {
  if (filled === null) return [name, `${name} (your labels)`];
  return [
    name,
    filled < state.rows ? `${name} (${count(filled)} of ${count(state.rows)} filled)` : name,
  ];
}

function existing({ labeled, distinct, labels, classes }) {
  const listed =
    labels.join(", ") +
    (distinct > labels.length ? `, and ${count(distinct - labels.length)} more` : "");
  const all =
    labeled === state.rows ? " No row is left to label: is this the column that you mean?" : "";
  const which = classes.length ? "" : `: ${listed}`;
  return `Your file has a label in ${plural(labeled, "row")} of it${which}.${all}`;
}
