// What the user can do to the graphs and the measure, as changes of the state.

import * as measures from "./measures.js";
import { isForReading } from "./measures.js";
import * as needs from "./needs.js";
import * as options from "./options.js";
import * as sources from "./sources.js";
import * as state from "./state.js";
import * as summary from "./summary.js";

const OF_ANY_GRAPH = ["measure", "drawn", "scale", "spectrogram.matrix", "spectrogram.bins"];
const NAMING_NODES = ["node", "among", "pairs"];

const pick = (from, isKept) => Object.fromEntries(Object.entries(from).filter(isKept));

/** Open a graph afresh. What has been typed since the last Compute was meant for it. */
export function open(graph, other) {
  const now = state.current();
  const lasting = (measures.find(now.measure) ?? measures.all()[0])?.options
    .filter(({ name, group }) => ["measure", "run"].includes(group) && !NAMING_NODES.includes(name))
    .map(({ name }) => name);
  const kept = pick(now, ([name]) => OF_ANY_GRAPH.includes(name) || lasting?.includes(name));
  if (takesNode(measures.find(kept.measure))) delete kept.measure;
  const isFile = graph.startsWith("file.");
  const typed = pick(options.takeEdits(), ([name]) => isFile || !isForReading(name));
  const forOther = other && readingFor("other", typed);
  state.set({ graph, other, ...kept, ...typed, ...forOther });
  needs.retry();
  summary.focus();
}

/** A file is read as the open one is, and a stored graph stays as it was read. */
export function compare(other, { first }) {
  const reading = other?.startsWith("file.") && readingFor("other", first.reading);
  state.change({ ...state.without(sources.readingKeys("other")), other, ...reading });
}

/** Apply the sidebar's fields. Reading options also go to a compared file that this tab has. */
export function compute(changes = {}) {
  const [now, typed] = [state.current(), options.takeEdits()];
  const isChanged = Object.keys({ ...typed, ...changes }).length > 0;
  const forOther = sources.held(now.other)?.file && readingFor("other", typed);
  const isReadAgain = Object.keys(typed).some(isForReading);
  state.change({
    ...(isChanged && { offset: undefined }),
    ...(isReadAgain && state.without(["job", "other.job"])),
    ...typed,
    ...forOther,
    ...changes,
  });
  needs.retry();
}

/** Choose another measure, and drop the options that it lacks or that mean something else to it. */
export function measure(name, view) {
  const next = measures.find(name);
  const isAlike = (option) => (other) =>
    other.name === option.name &&
    (other.name === "beta" || other.description === option.description);
  const stale = view.measure.options
    .filter((option) => option.name !== "node" && !next.options.some(isAlike(option)))
    .map((option) => option.name);
  const node = takesNode(next)
    ? (view.state.node ?? view.report?.ranking?.[0]?.node)
    : view.state.node;
  compute({ ...state.without(stale), measure: name, node });
}

const takesNode = (measure) => measure?.options.some(({ name }) => name === "node");

/** Read a source from other files, such as with a table of nodes, in the same way as before. */
export function reread(source, files) {
  const { slot, reference, name, reading } = source;
  state.change({
    ...state.without(sources.readingKeys(slot)),
    [slot]: sources.hold({ name, ...sources.held(reference), ...files }),
    ...readingFor(slot, reading),
    ...(slot === "graph" && files.table && state.without([...NAMING_NODES, "offset"])),
  });
}

const readingFor = (slot, values) =>
  Object.fromEntries(
    Object.entries(values)
      .filter(([name]) => isForReading(name))
      .map(([name, value]) => [sources.key(slot, name), value]),
  );
