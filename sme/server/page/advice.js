// Notices, with a button for each way out that the server names.

import { html } from "./dom.js";
import * as measures from "./measures.js";
import { isForReading } from "./measures.js";
import * as sources from "./sources.js";
import * as state from "./state.js";

export const notice = (kind, message, ...actions) =>
  html(
    "div",
    { class: `notice ${kind}`, role: kind === "error" ? "alert" : undefined },
    html("p", {}, message),
    ...actions,
  );

export const button = (label, click) => html("button", { type: "button", click }, label);

export const dropDirections = () =>
  button("Treat the arcs as edges", () =>
    state.change({ undirected: "true", directed: undefined, offset: undefined }),
  );

/** For the `fixes` of a measure's result or error. */
export const forMeasure = (fixes, measure, view) =>
  ways(within(fixes, measure), (name) => measures.key(measure, name, view));

/** For those of a file that could not be read. */
export const forSource = (fixes, { slot }) =>
  ways(fixes, (name) => (isForReading(name) || name === "job" ? sources.key(slot, name) : name));

/** Without those that name what no query can hold, such as a file. */
const within = (fixes, measure) =>
  fixes?.filter(({ options, ask }) =>
    [...Object.keys(options), ...ask].every((name) =>
      measure.options.some((each) => each.name === name),
    ),
  );

/** A fix sets `options`, of which null leaves one out, and has the user fill in those to `ask`. */
function ways(fixes = [], key) {
  return fixes.map(({ options, ask }) => {
    const given = Object.entries(options);
    function apply(typed = []) {
      const changes = [...given, ...typed].map(([name, value]) => [key(name), asText(name, value)]);
      state.change({ ...Object.fromEntries(changes), ...state.without(["offset", key("job")]) });
    }
    if (ask.length) return question(ask, apply);
    const names = given.map(([name, value]) => (value === null ? name : `${name}=${spell(value)}`));
    const verb = given.every(([, value]) => value === null) ? "Leave out" : "Use";
    return button(`${verb} ${names.join(", ")}`, () => apply());
  });
}

function question(names, apply) {
  function submit(event) {
    event.preventDefault();
    apply([...new FormData(event.target)].map(([name, value]) => [name, value.trim() || null]));
  }
  const input = (name) =>
    html("input", { name, placeholder: name, "aria-label": `New ${name}`, autocapitalize: "off" });
  return html("form", { submit }, ...names.map(input), html("button", {}, "Apply"));
}

/** As the messages have it. */
const spell = (value) => (value === true ? "True" : value === false ? "False" : value);

function asText(name, value) {
  if (value !== null) return String(value);
  if (name === "weighted") return "false"; // or a named column would still imply it
  return isForReading(name) ? "" : undefined;
}
