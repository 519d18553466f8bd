// The part of the Start view in which files that were labeled before are chosen to learn from.

import { el } from "../dom.js";

/** `files` lie beside the user's own. Without any, nothing is shown. */
export function earlierFiles(files) {
  const boxes = files.map(({ name, chosen }) =>
    el("input", { type: "checkbox", value: name, checked: chosen }),
  );
  const node = el(
    "details.earlier-files",
    { open: files.some((file) => file.chosen), hidden: !files.length },
    el("summary", "Learn from a file that you labeled before"),
    el(
      "p.aside",
      "Its labels in a column of the same name teach the model, " +
        "and its classes, rules and settings carry over. It is not changed.",
    ),
    boxes.map((box) => el("label.check", box, el("bdi", box.value))),
  );
  return { node, choice: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}
