// One row, laid out for reading: pictures and the text that the model reads, then the other cells.

import { el, fill } from "./dom.js";
import { direction, plural } from "./format.js";
import { address } from "./server.js";

// More short cells than this are folded away.
const OPEN_FIELDS = 36;

export const pictureAddress = (row, column, small) =>
  address("/picture", { row, column, ...(small && { small }) });

export function cardCells(card) {
  const of = (kind) => card.cells.filter((cell) => cell.kind === kind);
  const fields = of("field").sort((a, b) => b.used - a.used);
  const texts = of("text").sort((a, b) => b.length - a.length);
  const text = (cell) =>
    el(
      cell.used ? "div.text" : "div.text.unused",
      el("h3", cell.column, !cell.used && " (left out)"),
      el("p", { dir: direction(cell.text) }, cell.text),
    );
  const folded = fields.slice(OPEN_FIELDS);
  return [
    of("picture").map((cell) => picture(card.row, cell)),
    texts.filter((cell) => cell.used).map(text),
    fields.length > 0 && fieldList(fields.slice(0, OPEN_FIELDS)),
    folded.length > 0 &&
      el("details", el("summary", plural(folded.length, "more column")), fieldList(folded)),
    texts.filter((cell) => !cell.used).map(text),
    card.more_cells > 0 && el("p.aside", `${plural(card.more_cells, "further column")} not shown.`),
  ];
}

/** Marks the words that speak for the guess. */
export function markWords(node, words) {
  if (!words.length) return;
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  // Only scripts that put spaces between words have boundaries to respect.
  const letters = "\\p{Script=Latin}\\p{Script=Greek}\\p{Script=Cyrillic}\\d";
  // Safari 16 cannot look behind, so what stands before a word is a part of its own.
  const pattern = new RegExp(`(^|[^${letters}])(${escaped.join("|")})(?![${letters}])`, "giu");
  for (const text of node.querySelectorAll(".text:not(.unused) p")) {
    fill(
      text,
      text.textContent.split(pattern).map((part, i) => (i % 3 === 2 ? el("mark", part) : part)),
    );
  }
}

function picture(row, { column, text }) {
  const image = el("img", { src: pictureAddress(row, column), alt: `The picture in ${column}` });
  image.addEventListener("error", () =>
    image.replaceWith(el("p.warning", "This picture is missing, or cannot be read.")),
  );
  return el("figure", image, el("figcaption", text));
}

function fieldList(cells) {
  const item = ({ column, text, used }) =>
    el(
      used ? "div" : "div.unused",
      el("dt", column),
      text ? el("dd", { dir: direction(text) }, text) : el("dd.empty", "empty"),
    );
  return el("dl.fields", cells.map(item));
}
