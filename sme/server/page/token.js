// The server's token: asked for when it is missing, and remembered until the tab closes.

import { byId } from "./dom.js";

const KEY = "sme-token";

const dialog = byId("sign-in");
let answer; // of the open dialog, which all refused requests share

export const get = () => sessionStorage.getItem(KEY);

/** A header holds bytes, one for each character, and the server expects those of UTF-8. */
export const header = () =>
  get() && { Authorization: String.fromCharCode(...new TextEncoder().encode(`Bearer ${get()}`)) };

/** Resolves to whether there is a token to try in place of the `refused` one. */
export async function replace(refused) {
  if (get() !== refused) return true; // it was entered while that request was on its way
  if (!dialog.open) {
    byId("sign-in-reason").textContent = refused
      ? "The server refused that token. Check it, and try again."
      : "Whoever runs the server set it, with --token or SME_TOKEN.";
    byId("token").value = "";
    answer?.resolve(false);
    answer = Promise.withResolvers();
    dialog.showModal();
  }
  return answer.promise;
}

// The token is stored in the same step that closes the dialog, so no refusal can come between.
dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem(KEY, byId("token").value.trim());
  dialog.close();
  answer.resolve(true);
});
dialog.addEventListener("close", () => dialog.open || answer.resolve(false));
