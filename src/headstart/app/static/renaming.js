// The dialog that renames a class, or merges it into another.

import { send, undo } from "./actions.js";
import { folded } from "./choices.js";
import { ask, button, el, field, fill, openDialog, select, warning } from "./dom.js";
import { say } from "./message.js";
import { attempt, state } from "./server.js";

const HELP =
  "Your labels, rules and promise follow the class. " +
  "Give it the name of another class to merge the two.";

function openRenaming() {
  const { classes } = state.job;
  const [chosen] = classes;
  const name = el("input", {
    type: "text",
    dir: "auto",
    required: true,
    maxlength: 200,
    value: chosen,
  });
  const problem = el("div", { role: "alert" });
  const options = classes.map((own) => [own, own]);
  const old = select(options, chosen, (own) => (name.value = own));

  async function rename(event) {
    event.preventDefault();
    const typed = folded(name.value);
    const other = classes.find((own) => own !== old.value && folded(own) === typed);
    const question = `Every row of ${old.value} becomes ${other}.`;
    if (other && !(await ask("Merge two classes?", question, "Merge them", "Go back"))) return;
    const body = { old: old.value, new: name.value };
    const found = await attempt(
      () => send("rename", body),
      (text) => fill(problem, warning(text)),
    );
    if (!found) return;
    dialog.close();
    say(`Saved: ${body.old} is now ${other ? "part of " : ""}${found.name}.`, "saved", [
      "Undo",
      () => undo(),
    ]);
  }

  const form = el(
    "form",
    { onsubmit: rename },
    el("p.aside", HELP),
    el("div.row", field("Class", old), field("New name", name)),
    problem,
    el("div.actions", el("button.primary", "Rename")),
  );
  const dialog = openDialog("Rename or merge a class", form, "medium");
  name.select();
}

export const renameButton = (kind) => button("Rename or merge…", openRenaming, kind);
