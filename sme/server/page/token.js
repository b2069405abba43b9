// The server's token: asked for when it is missing, and remembered until the tab closes.

import { byId } from "./dom.js";

const KEY = "sme-token";

export const token = () => sessionStorage.getItem(KEY);

/** Resolves to whether one was given. Requests that are refused together share the dialog. */
export function askForToken() {
  const dialog = byId("sign-in");
  if (!dialog.open) {
    byId("sign-in-reason").textContent = token()
      ? "The server refused that token. Check it, and try again."
      : "Whoever runs the server set it, with --token or SME_TOKEN.";
    dialog.returnValue = byId("token").value = "";
    dialog.showModal();
  }
  return new Promise((resolve) => {
    const close = () => {
      if (dialog.returnValue) sessionStorage.setItem(KEY, byId("token").value.trim());
      resolve(Boolean(dialog.returnValue));
    };
    dialog.addEventListener("close", close, { once: true });
  });
}
