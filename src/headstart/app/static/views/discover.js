// The Discover view: groups of like rows, which the user edits and then makes into classes.

import { pictureAddress } from "../card.js";
import { activityBar, ask, button, el, field, fill, redraw, svg, undoButton } from "../dom.js";
import { direction, plural } from "../format.js";
import { isShortcut, isTyping } from "../gestures.js";
import { say } from "../message.js";
import { attempt, call, follow, state, subscribe } from "../server.js";

const [SHOWN_EXAMPLES, MERGED_WORDS, MOST_GROUPS] = [3, 8, 100];
// The groups and their earlier states outlast a visit to another view.
let draft = null;
let made = 0;

export function discover(signal) {
  const [top, map, list] = [el("section.panel"), el("div.map"), el("ol.groups")];
  const [waiting, ending] = [el("div"), el("div")];
  const wanted = el("input", { type: "number", min: 1, max: MOST_GROUPS, placeholder: "any" });
  const send = (path, body) => call(path, { key: state.job.key, ...body }, signal);
  let [seen, busy, merging] = [null, null, null];
  if (draft?.key !== state.job.key) draft = null;

  /** One thing at a time, and no edit meanwhile, since each replaces the groups. */
  async function work(title, task) {
    if (busy) return;
    const focused = document.activeElement;
    [busy, merging] = [title, null];
    draw();
    await attempt(task);
    busy = null;
    if (signal.aborted) return;
    draw();
    if (document.activeElement === document.body) focused.focus();
  }

  async function search() {
    const { key, revision, classes } = state.job;
    const { groups, places } = await send("groups", { count: Number(wanted.value) || null });
    if (!groups) return;
    const listed = groups.map((group) => entry(group, !classes.length || group.fresh));
    listed.sort((a, b) => b.fresh - a.fresh);
    await look(listed, places);
    draft = { key, revision, places, groups: listed, earlier: [] };
  }

  async function look(groups, places = draft.places) {
    const known = [...groups, ...(draft?.earlier ?? []).flat()].flatMap((x) => x.examples);
    seen = await send("group-rows", { rows: [...new Set([...known, ...places.map(([x]) => x)])] });
  }

  /** `focus` is the group whose name then has the focus. */
  function edit(groups, text, focus) {
    draft.earlier.push(draft.groups);
    [draft.groups, merging] = [groups, null];
    if (text) say(text, "", ["Undo", undo]);
    draw();
    if (focus) cardOf(focus).focus();
  }

  const change = (id, fields) =>
    edit(draft.groups.map((x) => (x.id === id ? { ...x, ...fields } : x)));
  const cardOf = ({ id }) => list.querySelector(`[data-group="${id}"]`);
  const present = (id) => draft.groups.find((x) => x.id === id);

  function undo() {
    if (busy || signal.aborted) return;
    say(draft?.earlier.length ? "Undone." : "There is nothing to undo.");
    if (draft?.earlier.length) [draft.groups, merging] = [draft.earlier.pop(), null];
    draw();
  }

  const split = (group) =>
    work("Splitting the group", async () => {
      const { groups } = await send("groups", { rows: group.rows, count: 2 });
      if (groups?.length !== 2) return say("Its rows are too much alike to be split.");
      const parts = groups.map((part) => entry(part, group.kept));
      // A name that is taken would make one class of the two groups.
      for (const part of parts) {
        const others = [...draft.groups, ...parts].filter((x) => x !== part && x !== group);
        const [taken, plain] = [others.map((x) => x.name), part.name];
        for (let i = 2; taken.includes(part.name); i++)
          part.name = `${plain} ${part.words[i] ?? i}`;
      }
      await look([...draft.groups, ...parts]);
      busy = null;
      edit(
        draft.groups.flatMap((x) => (x === group ? parts : x)),
        `Split ${group.name}.`,
        parts[0],
      );
    });

  function merge(group) {
    const first = present(merging);
    if (!first || first === group) {
      merging = first ? null : group.id;
      say(first ? "" : `Choose the group to merge ${group.name} into. Esc cancels.`);
      return draw();
    }
    const both = (part) => [...new Set(inTurn(group[part], first[part]))];
    const merged = {
      ...group,
      words: both("words").slice(0, MERGED_WORDS),
      examples: both("examples"),
      rows: group.rows.concat(first.rows),
      kept: group.kept || first.kept,
      fresh: group.fresh && first.fresh,
      likeliest: group.likeliest === first.likeliest ? group.likeliest : null,
    };
    const groups = draft.groups.filter((x) => x !== first).map((x) => (x === group ? merged : x));
    edit(groups, `Merged ${first.name} into ${group.name}.`, merged);
  }

  const name = () =>
    work("Asking for names", async () => {
      const groups = draft.groups.map(({ name, words, examples }) => ({
        name,
        words,
        rows: examples,
      }));
      const { question } = await send("name-groups", { groups });
      if (!(await ask("Send rows to the language model?", question, "Send them", "Not now")))
        return;
      const { names, trouble } = await send("name-groups", { groups, agreed: question });
      if (!names) return say("Nothing was sent, since the settings have just changed.", "failed");
      edit(
        draft.groups.map((x, i) => ({ ...x, name: names[i] })),
        "The groups have new names.",
      );
      if (trouble) say(trouble, "failed");
    });

  const adopt = () =>
    work("Making the classes", async () => {
      // The job's new key ends the view, which must not abort these requests.
      const groups = draft.groups.filter((x) => x.kept);
      const { classes } = await call("adopt-groups", { key: state.job.key, groups });
      location.hash = "label";
      await call("state");
      say(`Saved: ${plural(classes, "class", "classes")} from the groups.`, "saved");
    });

  async function again(event) {
    event.preventDefault();
    const text = "The groups that you have renamed, merged, split or dropped would be lost.";
    if (
      busy ||
      (draft?.earlier.length && !(await ask("Start afresh?", text, "Find groups", "Keep mine")))
    )
      return;
    work("Finding groups", search);
  }

  function card({ id, name, words, rows, examples, kept, fresh, likeliest }) {
    const title = el("input", {
      type: "text",
      dir: "auto",
      value: name,
      maxlength: 200,
      "aria-label": "Name",
    });
    title.addEventListener("change", () => change(id, { name: title.value }));
    const keep = el("input", { type: "checkbox", checked: kept });
    keep.addEventListener("change", () => change(id, { kept: keep.checked }));
    const shown = examples.filter((row) => seen.rows[row]).slice(0, SHOWN_EXAMPLES);
    return el(
      "li.panel",
      { "data-group": id, tabindex: -1, style: { borderLeftColor: color(id) } },
      el("header", title, el("label.check", keep, "Keep")),
      el(
        "p.aside",
        plural(rows.length, "row"),
        fresh && el("span.tag.fresh", "fits none of your classes"),
        likeliest !== null && el("span.tag", "mostly ", el("bdi", String(likeliest))),
      ),
      el(
        "p.words",
        words.map((word) => el("bdi", word)),
      ),
      el(
        "ul",
        { class: seen.picture && "pictures" },
        shown.map((row) => example(row, seen)),
      ),
      el(
        "div.actions",
        button("Split", () => split(present(id))),
        button("Merge", () => merge(present(id)), "plain.merge"),
      ),
    );
  }

  function draw() {
    if (!state.job) return;
    const ready = draft && seen;
    const activity = busy ? { title: busy } : !ready && state.job.activity;
    redraw(waiting, activity, () => activity && activityBar(activity));
    list.inert = Boolean(busy);
    if (!ready) return;
    const { groups } = draft;
    const kept = new Set(groups.filter((x) => x.kept).map((x) => x.name.trim().toLowerCase())).size;
    // A card outlasts a change of its name, so that the click which ends the typing is not lost.
    const layout = groups.map((x) => [
      x.id,
      x.rows.length,
      x.examples.filter((row) => seen.rows[row]),
    ]);
    redraw(list, layout, () => groups.map(card));
    for (const group of groups) {
      const [title, keep] = cardOf(group).querySelectorAll("input");
      if (title !== document.activeElement) title.value = group.name;
      keep.checked = group.kept;
      cardOf(group).ariaLabel = group.name;
      cardOf(group).querySelector(".merge").textContent =
        merging === null ? "Merge" : merging === group.id ? "Cancel" : "Merge into this";
    }
    const dots = [layout, groups.map((x) => [x.name, x.kept]), Object.keys(seen.rows).length];
    redraw(map, dots, () => plot(draft, seen, (group) => cardOf(group).focus()));
    const verb = state.job.classes.length ? "Add" : "Make";
    redraw(ending, [verb, kept, groups.length, seen.llm, seen.guessing], () => [
      el(
        "div.actions",
        groups.length > 0 &&
          button(`${verb} ${plural(kept, "class", "classes")}`, adopt, "primary", {
            disabled: !kept,
          }),
        groups.length > 0 && seen.llm && button("Ask for names", name),
        undoButton(undo),
      ),
      el("p.aside", outcome(groups, seen)),
    ]);
  }

  function onKey(event) {
    if (document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && merging !== null) merge(present(merging));
    if (isShortcut(event, "z") && !isTyping(event)) {
      event.preventDefault();
      undo();
    }
  }

  document.addEventListener("keydown", onKey, { signal });
  subscribe(draw, signal);
  follow(
    () => [state.job.revision, state.job.accuracy, state.job.ranked, !draft && state.job.learned],
    async () => {
      const isStale = !draft || (draft.revision !== state.job.revision && !draft.earlier.length);
      if (isStale) return work("Finding groups", search);
      await look(draft.groups);
      draw();
    },
    signal,
  );
  fill(
    top,
    el("h2", "Groups among the unlabeled rows"),
    map,
    ending,
    el(
      "form.row",
      { onsubmit: again },
      field("Number of groups", wanted),
      el("button", "Find groups again"),
    ),
    waiting,
  );
  return el("div.discovery", top, list);
}

const entry = (group, kept) => ({ ...group, id: made++, kept });

// The golden angle keeps the hues of any few groups apart.
const color = (id) => `hsl(${(id * 137.5) % 360} 65% ${[48, 62, 38][id % 3]}%)`;

const inTurn = (one, other) =>
  [...one, ...other].flatMap((_, i) => [one[i], other[i]]).filter((x) => x !== undefined);

function example(row, { rows, picture }) {
  const { line, text } = rows[row];
  return el(
    "li",
    { dir: direction(text), title: `Row ${line}: ${text}` },
    picture && el("img", { src: pictureAddress(row, picture, true), alt: `Row ${line}` }),
    text && el("span", text),
  );
}

function plot({ groups, places }, { rows }, choose) {
  const owners = new Map(groups.flatMap((group) => group.rows.map((row) => [row, group])));
  const dot = ([row, x, y]) => {
    const group = owners.get(row);
    const looks = { fill: color(group.id), opacity: group.kept ? 0.9 : 0.25 };
    return svg(
      "circle",
      { cx: 100 * x, cy: 80 * y, r: 1.1, ...looks, onclick: () => choose(group) },
      svg("title", `${group.name}\nRow ${rows[row].line}: ${rows[row].text}`),
    );
  };
  const about = { role: "img", "aria-label": "A map of some rows, with a color for each group" };
  return svg(
    "svg",
    { viewBox: "-3 -3 106 86", ...about },
    places.filter(([row]) => rows[row]).map(dot),
  );
}

function outcome(groups, { guessing }) {
  if (!groups.length) return "Every row has a label, so none is left to group.";
  const guess = guessing ? ", and its rows get it as a first guess" : "";
  return `Each name that you keep becomes a class${guess}. No row gets a label.`;
}
