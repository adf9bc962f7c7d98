const STORED = "ledger-gate.theme";
const root = document.documentElement;

export function applyTheme() {
  root.dataset.theme = localStorage.getItem(STORED) ?? "";
}

/** Switching back to what the system uses follows the system again. */
export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem(STORED, wanted === system ? "" : wanted);
  applyTheme();
}
