// The labels of a drawing: how to shorten them, and where to put them.

const MAX_LETTERS = 22;
const CONTEXT = 14; // the letters that may stand before the first one that tells a label apart
const CLEARANCE = 3; // pixels between a label and the nodes that it does not name
const ALWAYS_NAMED = 10; // the best nodes' labels may cover lesser nodes, and stand further off
const STEPS = [0, 14, 28, 42, 56, 70, 84]; // pixels from the node
const SIDES = [
  [0, 1],
  [0, -1],
  [1, 0],
  [-1, 0],
];

/** Cut long labels, so that each keeps the part in which it differs from the others. */
export function shorten(labels) {
  const all = labels.map((label) => [...label]);
  return all.map((letters) => {
    if (letters.length <= MAX_LETTERS) return letters.join("");
    const firstDifference = (other) => letters.findIndex((letter, k) => letter !== other[k]);
    const telling = Math.max(0, ...all.map(firstDifference));
    const word = letters.findLastIndex((letter, k) => k < telling && /[\s/#:]/.test(letter)) + 1;
    const start = telling < MAX_LETTERS - 2 ? 0 : Math.max(word, telling - CONTEXT);
    const end = start + MAX_LETTERS;
    return `${start ? "…" : ""}${letters.slice(start, end).join("")}${end < letters.length ? "…" : ""}`;
  });
}

/**
 * In the order of rank, give each label of these `sizes` a place beside its point. One that finds
 * no free place is `crowded`, and one that had to move off is `distant`.
 */
export function arrange(sizes, points, width, height) {
  const nodes = points.map(({ x, y, r }) => ({
    x,
    y,
    w: 2 * (r + CLEARANCE),
    h: 2 * (r + CLEARANCE),
  }));
  const placed = [];
  return points.map(({ x, y, r }, rank) => {
    const [w, h] = [sizes[rank].width + 4, sizes[rank].height];
    const around = (step) =>
      SIDES.map(([right, down]) => ({
        x: Math.max(w / 2, Math.min(width - w / 2, x + right * (r + w / 2 + 1 + step))),
        y: Math.max(h / 2, Math.min(height - h / 2, y + down * (r + h / 2 + 1 + step))),
        w,
        h,
        distant: step > 0,
      }));
    // The picture's border can push a label back onto its own node.
    const others = nodes.with(rank, { x, y, w: r, h: r });
    const clearOf = (boxes) => (box) => ![...placed, ...boxes].some((each) => overlap(box, each));
    const free =
      around(0).find(clearOf(others)) ??
      (rank < ALWAYS_NAMED && STEPS.flatMap(around).find(clearOf(others.slice(0, ALWAYS_NAMED))));
    if (free) placed.push(free);
    return free || { ...around(0)[0], crowded: true };
  });
}

const overlap = (a, b) =>
  2 * Math.abs(a.x - b.x) < a.w + b.w && 2 * Math.abs(a.y - b.y) < a.h + b.h;
