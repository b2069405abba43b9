// What the user has chosen, and what each action does to it.

import * as activity from "./activity.js";
import { buttons } from "./advice.js";
import * as analysis from "./analysis.js";
import { byId, html } from "./dom.js";
import * as library from "./library.js";
import * as options from "./options.js";
import { Source } from "./source.js";
import * as summary from "./summary.js";

const NOT_FOUND = 404;
const BAD_INPUT = [400, 413, 422]; // which a second try cannot mend

const state = { first: undefined, second: undefined, chosen: {} };

function open(first, second) {
  if (first.name !== state.first?.name) options.forget(state.chosen);
  Object.assign(state, { first, second });
  analysis.clear();
  summary.show(first);
  byId("compute").disabled = false;
  summary.focus();
  submit();
}

function compare(second) {
  state.second = second;
  update();
}

function deleted(id) {
  if (state.first?.graph?.id === id) {
    activity.stop();
    analysis.clear();
    summary.clear();
    state.first = state.second = undefined;
    byId("compute").disabled = true;
  } else if (state.second?.graph?.id === id) {
    compare(undefined);
  }
}

function submit() {
  state.chosen = options.read();
  state.first.reading = options.query("graphs", state.chosen);
  update();
}

/** Follow a message's advice. The sidebar's reading options are those of the first graph. */
function apply(changes, source = state.first) {
  for (const [name, value] of Object.entries(changes)) {
    if (isInSidebar(name, source)) options.set(name, value);
    else source.reading[name] = value;
  }
  summary.focus();
  submit();
}

const isInSidebar = (name, source) => source === state.first || !options.isForReading(name);

function update() {
  const { first, second, chosen } = state;
  let beingRead;
  async function store(source, task) {
    beingRead = source;
    await source.store(task);
    beingRead = undefined;
    if (source.file) library.refresh().catch(activity.complain);
  }
  async function work(task) {
    if (!first.isStored) {
      analysis.clear();
      summary.show(first);
      await store(first, task);
    }
    summary.show(first, first.graph, chosen.weighted);
    if (second && !second.isStored) {
      await analysis.update({ first, chosen }, task, apply); // which a bad second file cannot spoil
      await store(second, task);
    }
    await analysis.update(state, task, apply);
  }
  function fail(error) {
    const source = beingRead ?? first;
    if (error.status === NOT_FOUND) [first, second].forEach((each) => each?.forget());
    const canEdit = (name) => !options.isForReading(name) || (source === first && first.file);
    const ways = buttons(error.message, (changes) => apply(changes, source), canEdit);
    activity.complain(
      error,
      ...ways,
      ...(BAD_INPUT.includes(error.status) ? [] : [again("Try again")]),
    );
  }
  library.mark(state);
  activity.run(work, () => activity.tell("hint", "Cancelled.", again("Start again")), fail);
}

function again(label) {
  function click() {
    summary.focus();
    update();
  }
  return html("button", { click }, label);
}

function onFile(input, use) {
  input.addEventListener("change", () => {
    if (input.files.length) use(Source.ofFile(input.files[0]));
    input.value = ""; // or the same file, once mended, could not be chosen again
  });
}

/** The whole window takes files. Of two, the second is compared with the first. */
function acceptDrops() {
  const mark = (isOver) => document.body.classList.toggle("dropping", isOver);
  const onFiles = (type, handle) =>
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      mark(type === "dragover");
      handle?.([...event.dataTransfer.files].map(Source.ofFile));
    });
  onFiles("dragover");
  onFiles("dragleave");
  onFiles("drop", ([first, second, third]) => {
    if (third) activity.tell("error", "Drop one file, or two to compare them.");
    else if (first) open(first, second);
  });
}

async function start() {
  await options.build();
  onFile(byId("file"), open);
  onFile(byId("other-file"), compare);
  acceptDrops();
  byId("other-pick").onclick = () => byId("other-file").click();
  byId("drawn").onchange = byId("spectrum-options").onchange = update;
  byId("options").onsubmit = (event) => {
    event.preventDefault();
    byId("summary").scrollIntoView(); // on a phone, it is far below
    submit();
  };
  await library.start({ open, compare, deleted });
}

start().catch((error) =>
  activity.complain(error, html("button", { click: () => location.reload() }, "Try again")),
);
