// What a key or a click means on any keyboard, and whether it can be meant for the row in sight.

// No one reacts to a row in less time, so an earlier key was meant for the row before.
const GLANCE_MILLISECONDS = 140;
// The rest of a gesture may take longer: a second click, or the Enter after a digit.
const REST_MILLISECONDS = 350;
// A finger that slips presses Enter a second time within this.
const DOUBLE_MILLISECONDS = 400;
let pointerDown = 0;

/** Safari ends a composition before its Enter, which only the code 229 then tells. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/**
 * What a key types, or null. AltGr is Ctrl with Alt on Windows, and Option is Alt. Either makes a
 * shortcut only where it leaves the key's own letter or digit as it is.
 */
export function character(event) {
  const { key, code, altKey, ctrlKey, metaKey } = event;
  if ([...key].length !== 1 || isComposing(event) || metaKey || (ctrlKey && !altKey)) return null;
  return altKey && code.replace(/^(Key|Digit)/, "") === key.toUpperCase() ? null : key;
}

/** A keyboard without Latin letters has its shortcuts where an American one does. */
export function isShortcut(event, letter) {
  const pressed = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "");
  const plain = !event.altKey && !event.shiftKey;
  return (event.ctrlKey || event.metaKey) && plain && pressed.toLowerCase() === letter;
}

/** Whether the key goes into a field. A picker's box counts only once it has been typed in. */
export const isTyping = ({ target }) =>
  target.matches("input:not([type=checkbox], .keys:placeholder-shown), textarea");

/** A gesture is a `kind` ("key", "text", "enter", "skip" or "click") and when it `began`. */
export const clickOf = (event) => ({
  kind: "click",
  began: event.detail ? pointerDown : event.timeStamp,
});

/** Tells the gestures that were made for the row in sight from those that ran over into it. */
export function attention() {
  let since = 0;
  let last = null;

  function needed(kind) {
    if (last === null) return kind === "enter" ? GLANCE_MILLISECONDS : 0;
    const mayBeTheRest = kind === "click" || (last === "key" && kind !== "key");
    return mayBeTheRest ? REST_MILLISECONDS : GLANCE_MILLISECONDS;
  }

  return {
    /** With `expected`, the user knows which row this is, and needs no time to read it. */
    shown(expected = false) {
      since = performance.now();
      if (expected) last = null;
    },
    counts({ kind, began }) {
      const counts = began >= since + needed(kind);
      if (!counts) since = performance.now();
      last = kind;
      return counts;
    },
  };
}

/** The second of a double click or a double Enter lands on whatever the first has brought up. */
export function ignoreRepeats() {
  let entered = -Infinity;
  const swallow = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const on = (name, listener) => document.addEventListener(name, listener, true);
  on("pointerdown", (event) => (pointerDown = event.timeStamp));
  on("click", (event) => {
    if (event.detail > 1 && event.target.closest("button, a, [role=row]")) swallow(event);
  });
  on("keydown", (event) => {
    const inText = event.target.matches("textarea, input:not(.picker input)");
    const acts = event.key === "Enter" || character(event) || isShortcut(event, "z");
    const scrolls = event.key === " " && event.target.matches("body, main, article");
    const enters = event.key === "Enter" && !isComposing(event) && event.target.type !== "textarea";
    if (enters && event.timeStamp < entered + DOUBLE_MILLISECONDS) return swallow(event);
    entered = enters ? performance.now() : -Infinity;
    if (event.repeat && acts && !inText && !scrolls) swallow(event);
  });
}
