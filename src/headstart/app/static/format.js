// Numbers in words, as the rest of headstart writes them.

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
