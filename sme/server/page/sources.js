// Where a graph comes from, and how it was read. The state refers to one in three ways:
//
//   ID.COPY, or ID    a stored graph
//   example.KEY       an example, which goes only into the server's cache
//   file.KEY.NAME     a file of this tab; once it is read, its stored copy takes its place

import * as api from "./api.js";
import * as measures from "./measures.js";
import * as needs from "./needs.js";
import * as state from "./state.js";

export const NEEDS_FILE = -1; // the status of a problem that only choosing the file again can mend

const inHand = new Map(); // for each reference, its `file` and node `table`, while this tab lasts
const losses = new Map(); // for each reference, how often the server has turned out to lack it
const seen = new Map(); // for each stored one, its `name` and `reading`, in case it is lost

/** The reference to a `file` of edges or an example's `path`, with a `table` of nodes or none. */
export function hold(files) {
  const reference = `file.${Math.random().toString(36).slice(2, 8)}.${files.name}`;
  inHand.set(reference, files);
  return reference;
}

export const held = (reference) => inHand.get(reference);

export const referenceTo = (graph, copy) => (copy ? `${graph.id}.${copy.id}` : graph.id);

/** The state's name for a reading option of the source in this slot: "graph" or "other". */
export const key = (slot, option) => (slot === "graph" ? option : `${slot}.${option}`);

export const readingKeys = (slot) =>
  [...measures.group("file"), "job"].map((option) => key(slot, option));

/**
 * The source in a slot of the state. It has a `name` and the `reading` options that are wanted.
 * It has a `graph` only once the server holds one that was read in just that way, or an `error`.
 */
export function resolve(slot, given, examples) {
  const reference = given[slot];
  if (!reference) return undefined;
  const [kind, id, ...rest] = reference.split(".");
  const changes = measures.group("file").map((name) => [name, given[key(slot, name)]]);
  const asked = Object.fromEntries(changes.filter(([, value]) => value !== undefined));
  const source = { slot, reference, reading: nonEmpty(asked) };

  if (kind === "file") return upload({ ...source, name: rest.join(".") }, given);
  if (kind === "example") {
    const example = examples.find((each) => each.key === id);
    if (!example)
      return { ...source, name: id, error: new api.Problem("There is no such example.") };
    inHand.set(reference, example);
    return upload({ ...source, name: example.name, credit: example.credit }, given);
  }
  const { value, error } = needs.need("Opening the graph", identity(reference), () =>
    open(reference),
  );
  if (!value) return { ...source, name: "Stored graph", ...seen.get(reference), error };
  const { graph, copy } = value;
  const used = Object.entries(copy?.options ?? {}).map(([name, each]) => [name, String(each)]);
  const reading = nonEmpty({ ...Object.fromEntries(used), ...asked });
  const stored = { ...source, name: (copy ?? graph).name, copy, reading, columns: graph.columns };
  seen.set(reference, { name: stored.name, reading });
  const isAsRead =
    used.length === Object.keys(reading).length &&
    used.every(([name, each]) => reading[name] === each);
  return isAsRead ? { ...stored, graph } : upload(stored, given);
}

/** Find out whether the server still has a source's graph, and if not, let the view show it. */
export async function check({ reference, graph, copy }) {
  if (!graph) return;
  const found = await api.get(`v1/graphs/${graph.id}`).catch((error) => error);
  const lacksCopy = copy && found.copies?.every((each) => each.id !== copy.id);
  if (found.status !== api.NOT_FOUND && !lacksCopy) return;
  losses.set(reference, (losses.get(reference) ?? 0) + 1);
  needs.update();
}

const identity = (reference) => [reference, losses.get(reference)];

const nonEmpty = (options) => Object.fromEntries(Object.entries(options).filter(([, is]) => is));

async function open(reference) {
  const [id, copyId] = reference.split(".");
  const graph = await api.get(`v1/graphs/${encodeURIComponent(id)}`).catch((error) => {
    if (error.status !== api.NOT_FOUND) throw error;
  });
  const copy = graph?.copies?.find((each) => !copyId || each.id === copyId);
  if (!graph?.id || (copyId && !copy)) {
    const name = seen.get(reference)?.name ?? "This graph";
    throw new api.Problem(`${name} is no longer on the server.`, NEEDS_FILE);
  }
  return { graph, copy };
}

function upload(source, given) {
  const { slot, reference, name, reading } = source;
  const [files, job] = [inHand.get(reference), given[key(slot, "job")]];
  const isExample = reference.startsWith("example.");
  const note = (changes) => state.change(changes, { inPlace: true });

  async function store(task) {
    const onJob = (id) => isExample || note({ [key(slot, "job")]: id });
    const graph = await send({ ...task, onJob });
    task.signal.throwIfAborted();
    if (isExample) return graph;
    const copy = graph.copies.find((each) => each.name === name);
    const stored = referenceTo(graph, copy);
    if (files) inHand.set(stored, files);
    losses.set(stored, (losses.get(stored) ?? 0) + Number(stored === reference));
    note({ ...state.without(readingKeys(slot)), [slot]: stored });
    return graph;
  }
  async function send(task) {
    if (files?.file || files?.path) {
      const query = { ...reading, keep: !isExample };
      return api.compute("graphs", query, { ...task, body: await form(files) });
    }
    if (job) return api.rejoin(encodeURIComponent(job), task);
    const cause = source.copy ? "Reading it in another way needs the file" : "It was not sent";
    throw new api.Problem(`This tab does not have ${name}. ${cause}.`, NEEDS_FILE);
  }
  const { value, error } = needs.need(
    `Reading ${name}`,
    [slot, identity(reference), reading],
    store,
  );
  return { ...source, copy: undefined, asRead: source.copy, graph: value, error };
}

async function form({ name, file, path, table }) {
  const empty = [file, table].find((each) => each?.size === 0);
  if (empty) throw new api.Problem(`${empty.name} is empty.`);
  const body = new FormData();
  body.append("file", file ?? (await api.getFile(path)), name);
  if (table) body.append("node_table", table);
  return body;
}
