// What went wrong. A measure's error stands in its card, and the rest at the top of the page.

import * as advice from "./advice.js";
import * as api from "./api.js";
import { byId, changed } from "./dom.js";
import * as needs from "./needs.js";
import * as state from "./state.js";

const RETRY_MILLISECONDS = 1000; // how often the page asks whether an outage is over
const BAD_INPUT = [400, 413, 422]; // which a second try cannot mend
const OF_THE_PAGE = [api.OUTAGE, api.UNAUTHORIZED];

let told = new Set(); // the messages that the view has shown so far
let aside; // the message of something that is no need, such as a download
let isWaiting = false;

export function begin() {
  told = new Set();
}

/** A notice for an error, unless the top of the page or an earlier card has its message. */
export function noticeOf(error, ways) {
  if (!error || isOfThePage(error) || told.has(error.message)) return undefined;
  told.add(error.message);
  const retry = BAD_INPUT.includes(error.status) || error.status < 0 ? [] : [again("Try again")];
  return { error, make: () => advice.notice("error", error.message, ...ways(error), ...retry) };
}

/** Fill an element with what `noticeOf` gave, and say if that is news. If not, it stays as it is. */
export function showIn(element, ...notices) {
  const shown = notices.filter(Boolean);
  if (!changed(element, ...shown.map(({ error }) => error))) return false;
  element.replaceChildren(...shown.map(({ make }) => make()));
  return shown.length > 0;
}

export function showGeneral() {
  const error = needs.errors().find(isOfThePage);
  if (error?.status === api.OUTAGE || aside?.status === api.OUTAGE) awaitTheServer();
  if (!changed("problem", error, aside)) return;
  const notices = [error && general(error), aside && advice.notice("error", aside.message)];
  byId("problem").replaceChildren(...notices.filter(Boolean));
  if (error ?? aside) byId("problem").scrollIntoView({ block: "nearest" });
}

/** Show an error, or a message, until the state changes. */
export function tell(error) {
  aside = typeof error === "string" ? new Error(error) : error;
  needs.update();
}

const isOfThePage = (error) => error === needs.CANCELLED || OF_THE_PAGE.includes(error.status);

const again = (label) => advice.button(label, () => needs.retry());

function general(error) {
  if (error === needs.CANCELLED) return advice.notice("hint", error.message, again("Start again"));
  const label = error.status === api.UNAUTHORIZED ? "Sign in" : "Try again";
  return advice.notice("error", error.message, again(label));
}

async function awaitTheServer() {
  if (isWaiting) return;
  isWaiting = true;
  do await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  while (!(await api.isReachable()));
  isWaiting = false;
  if (aside?.status === api.OUTAGE) aside = undefined;
  needs.retry((error) => error.status === api.OUTAGE);
}

state.onChange(() => (aside = undefined));
