// The view: a function of the state, and of the answers that have come.

import * as actions from "./actions.js";
import * as activity from "./activity.js";
import * as advice from "./advice.js";
import * as api from "./api.js";
import * as curve from "./curve.js";
import { byId, changed } from "./dom.js";
import * as download from "./download.js";
import * as files from "./files.js";
import * as jobs from "./jobs.js";
import * as library from "./library.js";
import * as measures from "./measures.js";
import * as needs from "./needs.js";
import * as node from "./node.js";
import * as options from "./options.js";
import * as problems from "./problems.js";
import * as ranking from "./ranking.js";
import * as scalars from "./scalars.js";
import * as sources from "./sources.js";
import * as spectrum from "./spectrum.js";
import * as state from "./state.js";
import * as summary from "./summary.js";

const CARDS = [ranking, curve, download, node, spectrum, scalars]; // the most urgent first

// The `state`, its `first` and `second` source, the chosen `measure`, and a ranking's `report`.
let view = {};

function draw() {
  problems.begin();
  view = { state: state.current() };
  const examples = needs.need("Asking the server", "examples", () =>
    api.get("page/examples"),
  ).value;
  if (measures.load() && examples) {
    view.first = sources.resolve("graph", view.state, examples);
    view.second = view.first && sources.resolve("other", view.state, examples);
    view.measure = measures.chosen(view);
    options.show(view);
    jobs.watch();
  }
  library.show(view, examples);
  const unread = [view.first, view.second].map(troubleWith);
  const unanswered = view.measure
    ? []
    : needs.errors().map((each) => problems.noticeOf(each, () => []));
  if (problems.showIn(byId("unread"), ...unread, ...unanswered))
    byId("unread").scrollIntoView({ block: "nearest" });
  byId("cards").hidden = !view.first?.graph;
  if (view.first?.graph) CARDS.forEach((card) => card.show(view));
  summary.show(view);
  problems.showGeneral();

  const missing = needs.errors().find((error) => error.status === api.NOT_FOUND);
  if (changed("missing", missing) && missing) checkTheServer();
}

function troubleWith(source) {
  return problems.noticeOf(source?.error, ({ status, fixes }) =>
    status === sources.NEEDS_FILE ? waysToTheFile(source) : advice.forSource(fixes, source),
  );
}

function waysToTheFile(source) {
  const { slot, reference, asRead } = source;
  const use = (file) => actions.reread(source, { name: file.name, file });
  const undo = () => state.change(state.without(sources.readingKeys(slot)));
  return [
    sources.held(reference)?.file
      ? advice.button("Send it again", () => actions.reread(source, {}))
      : advice.button("Choose the file…", () => files.pick(use)),
    ...(asRead ? [advice.button("Keep it as it was read", undo)] : []),
  ];
}

/** Another tab or user may have changed what is stored. */
function checkTheServer() {
  if (!view.measure) return;
  library.refresh();
  [view.first, view.second].filter(Boolean).forEach(sources.check);
}

byId("measure").onchange = ({ target }) => actions.measure(target.value, view);
byId("options").onsubmit = (event) => {
  event.preventDefault();
  actions.compute();
  byId("summary").scrollIntoView(); // on a phone, it is far below
};
addEventListener("focus", checkTheServer);
addEventListener("popstate", options.takeEdits); // Back shows its own options, not later edits
state.onChange(needs.update);
files.start(() => view);
needs.start(draw, activity.show);
