// The one task that runs at a time: its progress, its cancelling, and what went wrong.

import { notice } from "./advice.js";
import { byId } from "./dom.js";

let current;

/** Run `work(task)` in place of the last one. `task.step(title)` names what it does now. */
export async function run(work, onCancel, onError) {
  stop();
  const controller = (current = new AbortController());
  const { signal } = controller;
  function report(phase, share) {
    if (signal.aborted) return;
    byId("phase").textContent = phase;
    if (share > 0) byId("progress").value = share;
    else byId("progress").removeAttribute("value");
  }
  function step(title) {
    signal.throwIfAborted();
    byId("step").textContent = title;
    report("", 0);
  }
  byId("cancel").onclick = () => {
    stop();
    onCancel();
  };
  byId("activity").hidden = false;
  document.body.classList.add("busy");
  try {
    await work({ signal, report, step });
    if (!signal.aborted) stop();
  } catch (error) {
    if (signal.aborted) return;
    stop();
    onError(error);
  }
}

export function stop() {
  current?.abort();
  byId("activity").hidden = true;
  byId("problem").replaceChildren();
  document.body.classList.remove("busy");
}

export function tell(kind, message, ...actions) {
  byId("problem").replaceChildren(notice(kind, message, ...actions));
  byId("problem").focus();
}

export const complain = (error, ...actions) => tell("error", error.message, ...actions);
