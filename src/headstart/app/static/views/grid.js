// A list of rows of which only those in sight exist, so that its length does not matter.

import { pictureAddress } from "../card.js";
import { button, el, fill } from "../dom.js";
import { direction, guessText, percent } from "../format.js";
import { isShortcut } from "../gestures.js";
import { attempt, call, state } from "../server.js";

// Rows beyond each edge that are drawn, and that are fetched.
const DRAWN_AHEAD = 8;
const FETCHED_AHEAD = 60;
const KEPT_ROWS = 3000;
// In a narrower window the confidence gives way to the cells.
const NARROW = 600;

/** Room for most of its cells and for its name, within reason. Text takes what is left over. */
function columnWidth({ name, kind, length }) {
  const characters = Math.max(Math.min(length, 48), Math.min(1.15 * name.length + 1, 24), 3);
  const least = 0.56 * characters + (kind === "picture" ? 6 : 1.5);
  return `minmax(${least}rem, ${kind === "text" ? length : 0.01}fr)`;
}

/** `sortBy` is given a sort and perhaps a column, `open` a row's id, and `changed` nothing. */
export function grid({ signal, sortBy, open, changed }) {
  const [head, body] = [
    el("div.head", { role: "row", "aria-rowindex": 1 }),
    el("div.body", { role: "rowgroup" }),
  ];
  const node = el(
    "div.grid",
    { role: "grid", tabindex: 0, "aria-label": "Rows", "aria-multiselectable": "true" },
    head,
    body,
  );
  const [selected, cache, drawn] = [new Set(), new Map(), new Map()];
  let [ids, columns, height, cursor, anchor] = [[], [], 34, 0, 0];
  // Whether the user has moved the cursor to its row with the keys.
  let placed = false;
  // Whether someone else's guesses have a column.
  let hasGiven = false;
  let [generation, fetching, all, sure] = [0, false, null, true];

  function show(order, query) {
    [ids, columns, cursor, anchor] = [order.rows, order.columns, 0, 0];
    height = columns.some((column) => column.kind === "picture") ? 60 : 34;
    selected.clear();
    placed = false;
    const narrow = window.innerWidth < NARROW;
    sure = !(state.job.numeric || narrow);
    const confidence = sure ? ["8rem"] : [];
    const length = Math.max(
      state.job.accuracy ? 18 : 10,
      ...state.job.classes.map((name) => name.length + 5),
    );
    const answers = narrow ? "6.5rem" : columnWidth({ name: state.job.target, length });
    hasGiven = state.job.given && !narrow;
    const own = [answers, ...confidence, ...(hasGiven ? [answers] : [])];
    const widths = ["2.4rem", "5rem", ...own, ...columns.map(columnWidth)];
    node.style.setProperty("--columns", widths.join(" "));
    node.style.setProperty(
      "--width",
      `${widths.reduce((sum, width) => sum + parseFloat(width.match(/[\d.]+/)), 0)}rem`,
    );
    node.style.setProperty("--row", `${height}px`);
    node.setAttribute("aria-rowcount", ids.length + 1);
    body.style.height = `${ids.length * height}px`;
    node.scrollTop = 0;
    drawHead(query);
    refresh();
  }

  function drawHead(query) {
    const heading = (text, sort, column = null, kind = "") => {
      const active = query.like === null && query.sort === sort && query.column === column;
      const order = active && (query.descending ? "descending" : "ascending");
      return el(
        `div.${kind || "other"}`,
        { role: "columnheader", "aria-sort": order },
        button(text, () => sortBy(sort, column), "sort", { title: text, dir: "auto" }),
      );
    };
    const focused = [...head.querySelectorAll("button")].indexOf(document.activeElement);
    all = el("input", {
      type: "checkbox",
      "aria-label": "Select all rows",
      onchange: () => selectAll(all.checked),
    });
    fill(
      head,
      el("div", { role: "columnheader" }, all),
      heading("Row", "line", null, "number"),
      heading(state.job.target, "answer"),
      sure && heading("Confidence", "confidence", null, "number"),
      hasGiven && el("div.other", { role: "columnheader" }, "Given guess"),
      columns.map((column) => heading(column.name, "column", column.name, column.kind)),
    );
    head.querySelectorAll("button")[focused]?.focus();
  }

  /** The rows stay on the screen as they are until their new values have come. */
  function refresh() {
    generation += 1;
    draw();
  }

  function inSight(ahead) {
    const first = Math.floor(node.scrollTop / height);
    return [
      Math.max(first - ahead, 0),
      Math.min(first + Math.ceil(node.clientHeight / height) + ahead, ids.length),
    ];
  }

  function draw() {
    const [from, to] = inSight(DRAWN_AHEAD);
    for (const [i, row] of drawn) {
      if (i >= from && i < to && row.id === ids[i] && row.data === cache.get(row.id)) continue;
      row.node.remove();
      drawn.delete(i);
    }
    for (let i = to - 1, after = null; i >= from; after = drawn.get(i--).node) {
      const [id, data] = [ids[i], cache.get(ids[i])];
      if (!drawn.has(i))
        drawn.set(i, { id, data, node: body.insertBefore(rowNode(i, data), after) });
      const row = drawn.get(i).node;
      row.setAttribute("aria-selected", selected.has(id));
      row.classList.toggle("cursor", i === cursor);
      row.querySelector("input").checked = selected.has(id);
    }
    node.setAttribute("aria-activedescendant", drawn.has(cursor) ? `row-${cursor}` : "");
    if (all)
      [all.checked, all.indeterminate] = [
        selected.size > 0 && selected.size === ids.length,
        selected.size > 0 && selected.size < ids.length,
      ];
    changed();
    fetchRows();
  }

  async function fetchRows() {
    const stale = (range) =>
      ids.slice(...range).filter((id) => cache.get(id)?.generation !== generation);
    if (fetching || !stale(inSight(DRAWN_AHEAD * 2)).length) return;
    const wanted = generation;
    fetching = true;
    const rows = await attempt(() => call("rows", { rows: stale(inSight(FETCHED_AHEAD)) }, signal));
    fetching = false;
    if (!rows) return;
    if (cache.size > KEPT_ROWS)
      for (const id of [...cache.keys()].slice(0, KEPT_ROWS / 2)) cache.delete(id);
    for (const row of rows) cache.set(row.row, { ...row, generation: wanted });
    draw();
  }

  function rowNode(i, data) {
    const cell = (kind, ...content) => el(`div.${kind || "other"}`, { role: "gridcell" }, content);
    const box = el("input", {
      type: "checkbox",
      tabindex: -1,
      "aria-label": `Select row ${data?.line ?? ""}`,
    });
    const attributes = {
      id: `row-${i}`,
      role: "row",
      "aria-rowindex": i + 2,
      style: { top: `${i * height}px` },
      onclick: (event) => click(i, event),
    };
    if (!data) return el("div", attributes, cell("pick", box));
    const own = (text, j) => {
      const { kind, name } = columns[j];
      const image = {
        src: pictureAddress(data.row, name, true),
        alt: "",
        onerror: (event) => event.target.classList.add("absent"),
      };
      const found = cell(kind, kind === "picture" && text !== "" && el("img", image), text);
      found.dir = direction(text);
      return found;
    };
    return el(
      "div",
      attributes,
      cell("pick", box),
      cell("number.aside", data.line),
      cell("answer", answer(data)),
      sure && cell("number.aside", data.confidence === null ? "" : percent(data.confidence)),
      hasGiven && cell(`aside${differs(data) ? ".differing" : ""}`, el("bdi", data.given)),
      data.cells.map(own),
    );
  }

  function click(i, event) {
    node.focus({ preventScroll: true });
    [cursor, placed] = [i, false];
    if (event.shiftKey) selectRange();
    else if (event.target.closest(".pick") || event.ctrlKey || event.metaKey) toggle();
    else open(ids[i]);
    draw();
  }

  function toggle() {
    anchor = cursor;
    if (!selected.delete(ids[cursor])) selected.add(ids[cursor]);
  }

  function selectRange() {
    for (const id of ids.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1))
      selected.add(id);
  }

  function selectAll(wanted) {
    selected.clear();
    if (wanted) for (const id of ids) selected.add(id);
    draw();
  }

  function move(by, selecting = false) {
    cursor = Math.max(Math.min(cursor + by, ids.length - 1), 0);
    placed = true;
    if (selecting) selectRange();
    else anchor = cursor;
    const lowest = (cursor + 1) * height + head.offsetHeight - node.clientHeight;
    node.scrollTop = Math.min(Math.max(node.scrollTop, lowest), cursor * height);
    draw();
  }

  function isSeen(i) {
    const top = i * height - node.scrollTop;
    return top > -height / 2 && top + height / 2 < node.clientHeight - head.offsetHeight;
  }

  /** The row at the cursor, if the user has put it there and can see it. */
  function pointed() {
    const isPointed = placed && isSeen(cursor) && document.activeElement === node;
    return isPointed ? cache.get(ids[cursor]) : undefined;
  }

  const showsSelection = () => [...drawn.keys()].some((i) => selected.has(ids[i]) && isSeen(i));

  node.addEventListener("keydown", (event) => {
    if (event.target !== node || !ids.length) return;
    const page = Math.floor(node.clientHeight / height) - 1;
    const by = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (by) move(by, event.shiftKey);
    else if (event.key === " ") toggle();
    else if (event.key === "Enter") open(ids[cursor]);
    else if (event.key === "Escape") selectAll(false);
    else if (isShortcut(event, "a")) selectAll(true);
    else return;
    event.preventDefault();
    draw();
  });
  node.addEventListener("scroll", draw, { passive: true });
  window.addEventListener("resize", draw, { signal });
  return { node, selected, show, refresh, move, selectAll, pointed, showsSelection };
}

const differs = ({ label, guess, given }) => ![null, label ?? guess].includes(given);

function answer({ label, guess, in_audit: inAudit }) {
  if (label !== null) return el("span.given", { dir: "auto" }, label);
  if (guess !== null)
    return el("span.guessed", el("span.unseen", "Guess: "), el("bdi", guessText(guess)));
  return inAudit && el("span.aside", "hidden until you label it");
}
