// Requests to the server. Paths are relative, so that the page also works under a proxy's prefix.
//
// A `task` is `{signal, report(phase, share)}`. Once its signal is aborted, its job is given up.

import * as token from "./token.js";

const POLL_SECONDS = 0.4; // how long the server holds a request before it reports progress
const [ACCEPTED, TOO_MANY_REQUESTS] = [202, 429];
const FROM_A_PROXY = [502, 503, 504]; // without a problem document, the server behind it is down
const LABELS = ["node", "source", "target"];

export const [OUTAGE, BAD_REQUEST, UNAUTHORIZED, NOT_FOUND] = [0, 400, 401, 404];

/** The server's refusal, with its own message and the ways out that it names. */
export class Problem extends Error {
  constructor(message, status = BAD_REQUEST, fixes = []) {
    super(message);
    Object.assign(this, { status, fixes });
  }
}

// A job may serve several callers. This tab is one of them, and stays the same over a reload.
sessionStorage["sme-caller"] ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
const CALLER = { "Sme-Caller": sessionStorage["sme-caller"] };

const following = new Map(); // for each job, the task that last asked for it

export const getFile = async (path) => (await request("GET", path)).response;

export const get = async (path, query) => parse(await request("GET", path, query));

/** For what the user has not asked for: undefined in place of an error or the token's dialog. */
export async function peek(path, query) {
  const answer = await send("GET", address(path, query), {});
  return answer.status === 200 ? parse(answer) : undefined;
}

export const isReachable = async () => Boolean(await peek("healthz"));

export const remove = (path) => request("DELETE", path);

/** Post to a route of /v1, and wait for its job. `task.onJob(id)` is told if it takes a while. */
export const compute = async (route, query, task) => parse(await post(route, query, task));

export const computeFile = async (route, query, accept) =>
  (await post(route, query, { accept })).response;

export const rejoin = async (job, task) => parse(await follow(job, task));

async function post(route, query, task = {}) {
  const how = { ...task, headers: CALLER };
  const answer = await request("POST", `v1/${route}`, { ...query, wait: POLL_SECONDS }, how);
  if (answer.status !== ACCEPTED) return answer;
  const { id, phase, progress } = await parse(answer);
  task.report?.(phase, progress);
  return follow(id, task);
}

async function follow(job, { signal, report, onJob, accept }) {
  function withdraw() {
    // An answer can come so late that the same job is wanted again.
    if (following.get(job)?.aborted ?? true) send("DELETE", `v1/jobs/${job}`, { headers: CALLER });
  }
  if (signal?.aborted) withdraw();
  signal?.throwIfAborted();
  following.set(job, signal);
  signal?.addEventListener("abort", withdraw);
  onJob?.(job);
  for (;;) {
    const query = { wait: POLL_SECONDS };
    const answer = await request("GET", `v1/jobs/${job}/result`, query, { signal, accept });
    if (answer.status !== ACCEPTED) {
      signal?.removeEventListener("abort", withdraw); // the server keeps the result for this tab
      return answer;
    }
    const { phase, progress } = await parse(answer);
    report?.(phase, progress);
  }
}

async function request(method, path, query, how = {}) {
  for (;;) {
    how.signal?.throwIfAborted();
    const sent = token.get();
    const answer = await send(method, address(path, query), how);
    if (answer.status >= 200 && answer.status < 400) return answer;
    how.signal?.throwIfAborted();
    if (answer.status === TOO_MANY_REQUESTS) {
      how.report?.("waiting for room in the queue", 0);
      const seconds = Number(answer.getResponseHeader("Retry-After")) || 1;
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    } else if (answer.status !== UNAUTHORIZED || !(await token.replace(sent))) {
      throw await problem(answer, how.body);
    }
  }
}

async function problem(answer, body) {
  const { status } = answer;
  if (status === UNAUTHORIZED) return new Problem("This server needs a token.", status);
  const { detail, fixes } = await parse(answer).catch(() => ({})); // a proxy may answer in HTML
  if (detail) return new Problem(detail, status, fixes);
  if (status && !FROM_A_PROXY.includes(status))
    return new Problem(`The server answered with status ${status}.`, status);
  if (body && (await isReachable()))
    return new Problem("The upload broke off. If the file has changed, choose it again.", 408);
  return new Problem("The server cannot be reached.", OUTAGE);
}

function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, each]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** Resolves with status 0 if no answer comes. `fetch` cannot report how far an upload has got. */
function send(method, url, { body, accept = "application/json", headers, signal, report }) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, url);
    xhr.responseType = "blob";
    for (const header of Object.entries({ Accept: accept, ...headers, ...token.header() }))
      xhr.setRequestHeader(...header);
    const abort = () => xhr.abort();
    const letRun = () => signal?.removeEventListener("abort", abort);
    // A POST that has been sent runs on, since its answer may name a job that has to be given up.
    if (body || method === "GET") signal?.addEventListener("abort", abort);
    if (body) {
      xhr.upload.onprogress = ({ loaded, total }) => report?.("uploading", loaded / total);
      xhr.upload.onload = letRun;
    }
    xhr.onloadend = () => {
      letRun();
      resolve(xhr);
    };
    xhr.send(body);
  });
}

/** A node's label stays as it was written: an id of 19 digits does not fit a JavaScript number. */
const parse = async (answer) =>
  JSON.parse(await answer.response.text(), (key, value, context) =>
    LABELS.includes(key) && (typeof value === "number" || Array.isArray(value))
      ? (context?.source ?? JSON.stringify(value))
      : value,
  );
