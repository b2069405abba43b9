// The page's one state. It lives in the URL's fragment, which no server or proxy ever logs.
//
// A state maps names to text:
//
//   graph, other             the open graph and the one compared with it (see sources.js)
//   weight, other.weight, …  how to read their files, where that differs from how they were read
//   measure, beta, …         the measure and its options (see measures.js)
//   search, offset, drawn, node, scale, ranks, scalars      what is shown of the results

export const current = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Make `next` the state, without its undefined names. Back undoes that, unless `inPlace`. */
export function set(next, { inPlace = false } = {}) {
  const pairs = Object.entries(next).filter(([, value]) => value !== undefined);
  const fragment = String(new URLSearchParams(pairs));
  const url = fragment ? `#${fragment}` : location.pathname;
  const isSame = fragment === String(new URLSearchParams(current()));
  history[inPlace || isSame ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new Event("statechange"));
}

export const change = (changes, how) => set({ ...current(), ...changes }, how);

/** The changes that take these names out of the state. */
export const without = (names) => Object.fromEntries(names.map((name) => [name, undefined]));

export function onChange(listener) {
  addEventListener("statechange", listener);
  addEventListener("popstate", listener);
}
