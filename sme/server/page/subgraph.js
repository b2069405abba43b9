// Draw the top nodes and the edges between them, where the server has placed them.

import { byId, canvas, svg } from "./dom.js";
import { counted, fromLog, whole } from "./format.js";

const MARGIN = { x: 44, y: 30 }; // pixels, for the outermost labels
const RADIUS = { least: 4, most: 16 }; // pixels; a smaller node is hard to point at
const CLEARANCE = 3; // pixels between a label and the nodes that it does not name
const MAX_LETTERS = 22;
const LEAST_RANGE = 0.2; // of the log values, so that nearly equal ones look nearly equal
const HINT = "A larger node has a larger value. Point at one to see its neighbours.";

const picture = byId("drawing");
const paint = canvas(picture);
let drawing = { nodes: [], edges: [] };
let marks;

export function show(given) {
  const { nodes, edges } = (drawing = given);
  byId("drawing-caption").textContent =
    `${counted(nodes.length, "node")}, and ${counted(edges.length, "edge")} between them`;
  paint(draw);
}

/** Bring out the node at this place in the ranking, or none. */
export function highlight(place) {
  if (!marks) return;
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
    ? `Rank ${whole(node.rank)}, value ${fromLog(node.log_value)}, ` +
      `${counted(own.length, "neighbour")} here: ${node.node}`
    : HINT;
}

function draw(width, height) {
  const { nodes, edges } = drawing;
  const points = place(nodes, width, height);
  const groups = nodes.map(({ node }, each) => {
    const { x, y, r, weight } = points[each];
    const letters = [...node];
    const name = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS).join("")}…` : node;
    const events = { pointerenter: () => highlight(each), pointerleave: () => highlight() };
    const circle = svg("circle", { cx: x, cy: y, r, ...events });
    circle.style.setProperty("--weight", `${Math.round(100 * weight)}%`);
    return svg("g", {}, circle, svg("text", {}, name));
  });
  const opacity = Math.min(0.7, 5 / Math.sqrt(edges.length)); // or a clique is one blot
  const all = svg("path", { class: "edges", d: outline(edges, points), "stroke-opacity": opacity });
  marks = { points, groups, lit: svg("path", { class: "lit" }) };
  picture.append(all, marks.lit, ...groups.toReversed());
  label(
    groups.map((group) => group.lastChild),
    points,
    width,
    height,
  );
  highlight();
}

/** Fill the picture, and size each node by where its log value lies among those drawn. */
function place(nodes, width, height) {
  function spread(key, least) {
    const values = nodes.map((node) => node[key]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const range = Math.max(high - low, least);
    return values.map((value) => 0.5 + (value - (low + high) / 2) / range);
  }
  const weights = spread("log_value", LEAST_RANGE * Math.min(nodes[0]?.log_value, 1) || 1);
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

/** In the order of rank, give each label a free side of its node. One with none shows on hover. */
function label(texts, points, width, height) {
  const sizes = texts.map((text) => text.getBBox());
  const around = ({ x, y, r }) => ({ x, y, w: 2 * (r + CLEARANCE), h: 2 * (r + CLEARANCE) });
  const taken = points.map(around);
  const overlap = (a, b) =>
    2 * Math.abs(a.x - b.x) < a.w + b.w && 2 * Math.abs(a.y - b.y) < a.h + b.h;
  texts.forEach((text, each) => {
    const { x, y, r } = points[each];
    const [w, h] = [sizes[each].width + 4, sizes[each].height];
    const sides = [
      [0, 1],
      [0, -1],
      [1, 0],
      [-1, 0],
    ].map(([right, down]) => ({
      x: Math.max(w / 2, Math.min(width - w / 2, x + right * (r + w / 2 + 1))),
      y: Math.max(h / 2, Math.min(height - h / 2, y + down * (r + h / 2 + 1))),
      w,
      h,
    }));
    const own = { x, y, w: r, h: r }; // the picture's border can push a label back onto its node
    const obstacles = taken.with(each, own);
    const free = sides.find((side) => !obstacles.some((box) => overlap(side, box)));
    if (free) taken.push(free);
    else text.classList.add("crowded");
    for (const axis of "xy") text.setAttribute(axis, (free ?? sides[0])[axis]);
  });
}
