// The part of the Start view in which a language model can be asked for guesses.

import { ask, el, field } from "../dom.js";
import { attempt, call } from "../server.js";

/** `known` are the server's name, address and limit. */
export function languageModel(known) {
  const input = (type, value, placeholder, more = {}) =>
    el("input", { type, value, placeholder, spellcheck: "false", ...more });
  const name = input("text", known?.name, "such as qwen3:8b");
  const url = input("text", known?.url, "such as http://localhost:11434/v1");
  const limit = input("number", known?.limit, "a quarter", { min: 0, step: 1 });
  const node = el(
    "details.language-model",
    { open: Boolean(known) },
    el("summary", "Ask a language model for guesses"),
    el(
      "p.aside",
      "It is asked about some of the rows, and you check the result. Name the classes above. " +
        "Without an address the rows go to OpenAI, with the key in OPENAI_API_KEY.",
    ),
    el("div.row", field("Model", name), field("Address", url), field("Rows to ask about", limit)),
  );
  const choice = () => ({ name: name.value, url: url.value, limit: limit.value || null });
  return { node, choice };
}

/** Nothing is sent before the user has said yes to the server's `question`. */
export async function agreeTo(question) {
  if (await ask("Send rows to the language model?", question, "Send them", "Not now"))
    await attempt(() => call("consent", { agreed: question }));
}
