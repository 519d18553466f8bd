// Numbers as the rest of headstart writes them, and the direction of a text.

export const count = (number) => number.toLocaleString("en-US");

export const plural = (number, noun, many = `${noun}s`) =>
  `${count(number)} ${number === 1 ? noun : many}`;

/** A share below 1 is never shown as 100%. */
export const percent = (share) => `${share < 1 ? Math.min(Math.round(100 * share), 99) : 100}%`;

export const exactPercent = (share) => `${Number((100 * share).toPrecision(10))}%`;

export function amount(number) {
  const digits =
    Math.abs(number) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return number.toLocaleString("en-US", digits);
}

export const guessText = (guess) => (typeof guess === "number" ? amount(guess) : guess);

export const accuracyRange = ({ interval }) =>
  `${percent(interval[0]).slice(0, -1)} to ${percent(interval[1])}`;

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** That of most of its words. A browser goes by the first, which may be "Re:" or a brand. */
export function direction(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.match(/[\p{L}\p{M}]+/gu) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length
    ? "rtl"
    : "ltr";
}
