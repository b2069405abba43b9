// The server's registry of measures, and the requests that the state makes of them.
//
// The state holds the chosen measure's options by their names. The other measures on the page share
// some of them, and have the rest under their own name, as in `spectrogram.bins`.

import * as api from "./api.js";
import { need } from "./needs.js";

const SHARED = ["beta", "node", "device", "memory", "seed"]; // and the options of the graph
const QUICK_EDGES = 100_000; // on a larger graph, further measures wait until they are asked for

let registry = [];

/** Whether the registry has come. */
export function load() {
  registry = need("Asking the server", "measures", () => api.get("v1/measures")).value ?? [];
  return registry.length > 0;
}

export const all = () => registry;

export const find = (name) => registry.find((measure) => measure.name === name);

export const ofShape = (shape) => registry.filter((measure) => measure.shape === shape);

export const isNumber = ({ shape, name }) => shape === "scalar" || name === "trace";

/** The names of the options that say how to read a "file", or how to take a "graph". */
export const group = (name) =>
  (registry[0]?.options ?? []).filter((each) => each.group === name).map((each) => each.name);

export const isForReading = (option) => group("file").includes(option);

/** Whether the graph is taken with arcs that go one way. */
export const hasArcs = (state, source) =>
  state.undirected !== "true" && (state.directed === "true" || Boolean(source?.graph?.directed));

export const suits = (measure, { state, first }) =>
  measure.arcs !== "never" || !hasArcs(state, first);

export const isQuick = ({ nodes, edges }) => Math.max(nodes, edges) <= QUICK_EDGES;

/** The measure that the state names, or else the first ranking that suits the graph. */
export const chosen = (view) =>
  find(view.state.measure) ?? ofShape("nodes").find((measure) => suits(measure, view));

/** The name under which the state holds an option of a measure. */
export function key(measure, option, view) {
  const isShared = [...SHARED, ...group("graph"), ...group("file")].includes(option);
  const isOwn = measure === view.measure && measure.name !== "spectrogram";
  return isShared || isOwn ? option : `${measure.name}.${option}`;
}

/** A column that was named as the weights is used, until the user says otherwise. */
export const weighted = ({ state, first }) =>
  state.weighted ?? (first?.reading.weight ? "true" : undefined);

export function query(measure, view, sources = [view.first]) {
  const state = { ...view.state, weighted: weighted(view) };
  const given = measure.options
    .filter((option) => option.group !== "file")
    .map(({ name }) => [name, state[key(measure, name, view)]])
    .filter(([, value]) => value);
  return { graph: sources.map((source) => source.graph.id), ...Object.fromEntries(given) };
}

/** Need a measure's report. */
export const report = (title, measure, asked) =>
  need(title, [measure.name, asked], async (task) => {
    const several = ["beta", "alpha"].find((name) => asked[name]?.includes(","));
    if (several) {
      const message = `${several}=${asked[several]}: give one number, with a point for decimals.`;
      throw new api.Problem(message, api.BAD_REQUEST, [{ options: {}, ask: [several] }]);
    }
    return api.compute(measure.name, asked, task);
  });

/**
 * Need a ranking's computation. Its request is always the same, whatever is then shown of it, so
 * that it joins the job from before a reload. `part(view)` needs rows of the finished ranking.
 */
export function ranking(measure, view) {
  const asked = query(measure, view);
  const run = report(measure.title, measure, { ...asked, top: 1 });
  const part = (shown, title = measure.title) =>
    run.value ? report(title, measure, { ...asked, ...shown }) : run;
  return { run, part, asked };
}
