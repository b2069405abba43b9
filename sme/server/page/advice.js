// Turn the options that a message names into buttons.

import { html } from "./dom.js";
import * as options from "./options.js";

// A number is advice only after "pass" or "try". Elsewhere it is the value that failed.
const MENTION =
  /\b(?:(?<verb>[Ll]eave out|[Pp]ass|[Tt]ry) )?(?<name>\w+)=(?:"(?<text>[^"]*)"(?: or "(?<other>[^"]*)")?|(?<truth>True|False)|(?<number>\d+(?:\.\d+)?(?:e[+-]?\d+)?))?/g;

/** A button for each way out. It calls `apply({name: value, …})`, or leads to an option's field. */
export function buttons(message, apply, canEdit = () => true) {
  const ways = [];
  const named = new Set();
  let end;
  for (const { 0: mention, index, groups } of message.matchAll(MENTION)) {
    const { verb, name, text, other, truth, number } = groups;
    if (!options.has(name)) continue;
    const way = (value) => ({ label: `Use ${name}=${value}`, changes: { [name]: value } });
    if (/leave/i.test(verb)) {
      const implying = name === "weighted" ? { weight: "" } : {};
      ways.push({ label: `Leave out ${name}`, changes: { [name]: "", ...implying } });
    } else if (truth) {
      ways.push({ ...way(truth), changes: { [name]: truth.toLowerCase() } });
    } else if (text && end && [", ", " and "].includes(message.slice(end, index))) {
      ways.at(-1).label += `, ${name}=${text}`;
      ways.at(-1).changes[name] = text;
    } else {
      ways.push(...[text, other, verb && number].filter(Boolean).map(way));
      named.add(name);
    }
    end = text && index + mention.length;
  }
  const offered = ways.map(({ changes }) => Object.keys(changes)[0]);
  const open = [...named].filter((name) => canEdit(name) && !offered.includes(name));
  return [
    ...ways.map(({ label, changes }) => html("button", { click: () => apply(changes) }, label)),
    ...open.map((name) => html("button", { click: () => options.focus(name) }, `Set ${name}…`)),
  ];
}

export const notice = (kind, message, ...actions) =>
  html("div", { class: `notice ${kind}` }, html("p", {}, message), ...actions);
