// Files that are chosen or dropped: which holds edges, and which is a table of nodes.

import * as actions from "./actions.js";
import { byId } from "./dom.js";
import * as problems from "./problems.js";
import * as sources from "./sources.js";

const HEADER_BYTES = 4096;
const NODE_COLUMN = /^(id|node|node.?id|name|label)$/;
const EDGE_COLUMN = /^(source|target|from|to|src|dst|neighbou?r)/;

const hold = (file, table) => sources.hold({ name: file.name, file, table });

/** Let the user choose a file. */
export function pick(use) {
  onChosen(byId("picker"), ([file]) => use(file));
  byId("picker").click();
}

/** `getView()` gives the page's view at the time that files come. */
export function start(getView) {
  onChosen(byId("file"), (files) => take(files));
  onChosen(byId("other-file"), ([file]) => actions.compare(hold(file), getView()));
  onChosen(byId("table-file"), ([table]) => actions.reread(getView().first, { table }));
  byId("other-pick").onclick = () => byId("other-file").click();
  byId("table-pick").onclick = () => byId("table-file").click();

  for (const type of ["dragover", "dragleave", "drop"])
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files], getView().first);
    });
}

function onChosen(input, use) {
  input.onchange = () => {
    if (input.files.length) use([...input.files]);
    input.value = ""; // or the same file, once mended, could not be chosen again
  };
}

/** Of two graphs, the second is compared with the first. A table alone joins the `open` graph. */
async function take(files, open) {
  const looks = await Promise.all(files.map((file) => isNodeTable(file, files)));
  const tables = files.filter((_, place) => looks[place]);
  const table = tables.length === 1 && (files.length > 1 || open) ? tables[0] : undefined;
  const [first, second, third] = files.filter((file) => file !== table);
  if (third) problems.tell("Drop one graph, or two to compare them, and a table of nodes.");
  else if (first) actions.open(hold(first, table), second && hold(second));
  else if (table) actions.reread(open, { table });
}

/** By its header, or by its name if that of another file speaks of edges. */
async function isNodeTable(file, files) {
  const isOfEdges = ({ name }) => /edges|links/i.test(name);
  if (isOfEdges(file)) return false;
  if (/nodes|vertices/i.test(file.name) && files.some(isOfEdges)) return true;
  const start = await file
    .slice(0, HEADER_BYTES)
    .text()
    .catch(() => ""); // such as a folder, which its upload reports
  const [header] = start
    .toLowerCase()
    .replaceAll('"', "")
    .split(/[\r\n]/);
  const columns = header.split(/[,;\t]/).map((column) => column.trim());
  return NODE_COLUMN.test(columns[0]) && !columns.some((column) => EDGE_COLUMN.test(column));
}
