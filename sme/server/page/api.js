// Requests to the server. Paths are relative, so that the page also works under a proxy's prefix.
//
// A `task` is `{signal, report(phase, share)}`. Once its signal is aborted, no call returns.

import { askForToken, token } from "./token.js";

const POLL_SECONDS = 0.4; // how long the server holds a request before it reports progress
const [ACCEPTED, UNAUTHORIZED, TOO_MANY_REQUESTS] = [202, 401, 429];

/** The server's refusal, with its own message. */
export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const getFile = async (path) => (await request("GET", path)).response;

export const get = async (path, query) => parse(await request("GET", path, query));

export const remove = (path) => request("DELETE", path);

/** Post to a route of /v1, and wait for its job. */
export async function compute(route, query, task = {}, body = null) {
  const found = await parse(await finish(route, query, { ...task, body }));
  task.signal?.throwIfAborted();
  return found;
}

export const computeCsv = async (route, query) =>
  (await finish(route, query, { accept: "text/csv" })).response;

async function finish(route, query, { body, ...task }) {
  const wait = POLL_SECONDS;
  let answer = await request("POST", `v1/${route}`, { ...query, wait }, { ...task, body });
  while (answer.status === ACCEPTED) {
    const { id, phase, progress } = await parse(answer);
    if (task.signal?.aborted) await remove(`v1/jobs/${id}`);
    task.report?.(phase, progress);
    answer = await request("GET", `v1/jobs/${id}/result`, { wait }, task);
  }
  return answer;
}

async function request(method, path, query = {}, task = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each]),
  );
  const url = pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
  for (;;) {
    task.signal?.throwIfAborted();
    const answer = await send(method, url, task);
    if (answer.status < 400) return answer;
    if (answer.status === TOO_MANY_REQUESTS) {
      task.report?.("waiting for room in the queue", 0);
      const seconds = Number(answer.getResponseHeader("Retry-After")) || 1;
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    } else if (answer.status !== UNAUTHORIZED || !(await askForToken())) {
      const { detail } = await parse(answer).catch(() => ({})); // a proxy may answer in HTML
      throw new Problem(
        detail ?? `The server answered with status ${answer.status}.`,
        answer.status,
      );
    }
  }
}

/** `fetch` cannot report how far an upload has got. */
function send(method, url, { body, accept = "application/json", signal, report }) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, url);
    xhr.responseType = "blob";
    xhr.setRequestHeader("Accept", accept);
    if (token()) xhr.setRequestHeader("Authorization", `Bearer ${token()}`);
    if (body) {
      xhr.setRequestHeader("Content-Type", "application/octet-stream");
      xhr.upload.onprogress = ({ loaded, total }) => report?.("uploading", loaded / total);
      // Any other request runs on, since its answer may name a job that has to be cancelled.
      const abort = () => xhr.abort();
      signal?.addEventListener("abort", abort);
      xhr.upload.onload = () => signal?.removeEventListener("abort", abort);
    }
    const orFile = body ? ", or the file has changed since you chose it" : "";
    xhr.onload = () => resolve(xhr);
    xhr.onabort = () => reject(signal?.reason);
    xhr.onerror = () => reject(new Problem(`The server cannot be reached${orFile}.`, 0));
    xhr.send(body);
  });
}

/** A node's label stays as it was written: an id of 19 digits does not fit a JavaScript number. */
const parse = async (answer) =>
  JSON.parse(await answer.response.text(), (key, value, context) =>
    key === "node" && typeof value !== "string"
      ? (context?.source ?? JSON.stringify(value))
      : value,
  );
