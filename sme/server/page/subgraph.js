// Draw the top nodes and the edges between them, where the server has placed them.

import * as card from "./card.js";
import { byId, canvas, changed, svg } from "./dom.js";
import { counted, fromLog, rankOf } from "./format.js";
import * as labels from "./labels.js";
import * as state from "./state.js";

const MARGIN = { x: 44, y: 30 }; // pixels, for the outermost labels
const RADIUS = { least: 4, most: 16 }; // pixels; a smaller node is hard to point at
const LEAST_RANGE = 0.2; // of the log values, so that nearly equal ones look nearly equal
const USUAL_COUNT = "30";
const HINT = "A larger node has a larger value. Point at one for its neighbours, or click it.";

const picture = byId("drawing");
const paint = canvas(picture);
let drawing = { nodes: [], edges: [] };
let marks, pointedAt, selected;

/** Takes what `measures.ranking` gave, if anything. */
export function show(view, ranked) {
  if (!card.toggle("subgraph", ranked && view.measure.shape === "nodes")) return;
  const count = view.state.drawn ?? USUAL_COUNT;
  byId("drawn").value = count;
  const found = ranked.part({ top: 0, subgraph: count }, "Drawing the top nodes");
  if (!card.mark("subgraph", view, found.value, [view.measure, found])) return;
  selected = view.state.node;
  if (changed("drawing", found.value)) {
    const { nodes, edges } = (drawing = found.value.subgraph);
    byId("drawing-caption").textContent =
      `${counted(nodes.length, "node")}, and ${counted(edges.length, "edge")} between them`;
    [marks, pointedAt] = [];
    paint(draw);
  }
  highlight(pointedAt);
}

/** Bring out the node with this label, or else the selected one. */
export function highlight(label) {
  pointedAt = label;
  if (!marks) return;
  const place = drawing.nodes.findIndex(({ node }) => node === (label ?? selected));
  const node = drawing.nodes[place];
  const own = drawing.edges.filter((ends) => ends.includes(place));
  const near = new Set([place, ...own.flat()]);
  picture.classList.toggle("focused", Boolean(node));
  marks.groups.forEach((group, each) => {
    group.classList.toggle("near", near.has(each));
    group.classList.toggle("chosen", each === place);
  });
  marks.lit.setAttribute("d", outline(own, marks.points));
  byId("drawing-readout").textContent = node
    ? `${marks.names[place]}: rank ${rankOf(node)}, value ${fromLog(node.log_value)}, ` +
      `${counted(near.size - 1, "neighbour")} here`
    : HINT;
}

function draw(width, height) {
  const { nodes, edges } = drawing;
  const points = place(nodes, width, height);
  const names = labels.shorten(nodes.map(({ node }) => node));
  const groups = nodes.map(({ node }, each) => {
    const { x, y, r, weight } = points[each];
    const events = {
      pointerenter: () => highlight(node),
      pointerleave: () => highlight(),
      click: () => state.change({ node }),
    };
    const circle = svg("circle", { cx: x, cy: y, r, ...events }, svg("title", {}, node));
    circle.style.setProperty("--weight", `${Math.round(100 * weight)}%`);
    return svg("g", {}, circle, svg("text", {}, names[each]));
  });
  const opacity = Math.min(0.7, 5 / Math.sqrt(edges.length)); // or a clique is one blot
  const all = svg("path", { class: "edges", d: outline(edges, points), "stroke-opacity": opacity });
  marks = { points, names, groups, lit: svg("path", { class: "lit" }) };
  picture.append(all, marks.lit, ...groups.toReversed());

  const texts = groups.map((group) => group.lastChild);
  const sizes = texts.map((text) => text.getBBox());
  labels.arrange(sizes, points, width, height).forEach((box, each) => {
    for (const axis of "xy") texts[each].setAttribute(axis, box[axis]);
    texts[each].classList.toggle("crowded", Boolean(box.crowded));
    const d = outline([[0, 1]], [points[each], box]);
    if (box.distant) groups[each].prepend(svg("path", { class: "leader", d }));
  });
  highlight(pointedAt);
}

/** Fill the picture, and size each node by where its log value lies among those drawn. */
function place(nodes, width, height) {
  const lowest = Math.min(...nodes.map((node) => node.log_value ?? Infinity), Number.MAX_VALUE);
  function spread(key, least) {
    const values = nodes.map((node) => node[key] ?? lowest); // a value of zero has no logarithm
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const range = Math.max(high - low, least);
    return values.map((value) => 0.5 + (value - (low + high) / 2) / range);
  }
  const weights = spread(
    "log_value",
    LEAST_RANGE * Math.min(Math.abs(nodes[0]?.log_value), 1) || 1,
  );
  const [xs, ys] = [spread("x", 1), spread("y", 1)];
  const largest = Math.min(
    RADIUS.most,
    RADIUS.least + Math.sqrt((width * height) / nodes.length) / 8,
  );
  return weights.map((weight, each) => ({
    x: MARGIN.x + xs[each] * (width - 2 * MARGIN.x),
    y: MARGIN.y + ys[each] * (height - 2 * MARGIN.y),
    r: RADIUS.least + (largest - RADIUS.least) * weight,
    weight,
  }));
}

const outline = (edges, points) =>
  edges
    .map((ends) => `M${ends.map((end) => `${points[end].x} ${points[end].y}`).join("L")}`)
    .join("");

byId("drawn").onchange = ({ target }) =>
  state.change(
    { drawn: target.value === USUAL_COUNT ? undefined : target.value },
    { inPlace: true },
  );
