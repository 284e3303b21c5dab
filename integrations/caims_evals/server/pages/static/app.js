// What every page does: call the server, say what is going on, and redraw its live parts.
import { drawVerdicts } from "./verdict.js";

export const byId = (id) => document.getElementById(id);
let waiting = 0, redraws = 0;

async function ask(address, options) {
  const reply = await fetch(address, options).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, and try again.");
  });
  if (reply.status === 401) location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname })}`);
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => null);
  const error = new Error(problem?.error?.message ?? `The server answered with the status ${reply.status}.`);
  throw Object.assign(error, { retryAfter: Number(reply.headers.get("retry-after")) });
}

export async function call(method, address, body, headers = {}) {
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const reply = await ask(address, { method, body: sent, headers: { "content-type": "application/json", ...headers } });
  return (await reply.json()).data;
}

// Shows `doing` while the work lasts, and its error if it fails. Returns whether it succeeded.
export async function attempt(doing, work) {
  byId("error").textContent = "";
  byId("status").textContent = `${doing}...`;
  waiting++;
  try {
    await work();
    return true;
  } catch (error) {
    byId("error").textContent = error.message;
    return false;
  } finally {
    if (!--waiting) byId("status").textContent = "";
  }
}

const fetched = async (address) => new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");

export async function redraw() {
  const turn = ++redraws, fresh = await fetched(location.href), focused = document.activeElement.id;
  if (turn !== redraws) return;
  for (const part of document.querySelectorAll("[data-live]")) {
    if (fresh.getElementById(part.id)) part.replaceWith(fresh.getElementById(part.id));
  }
  drawVerdicts();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target && type === "submit") event.preventDefault();
    if (target) handle(target, event);
  }, true);
}

on("click", "[data-post]", async (button) => {
  button.disabled = true;
  await attempt(button.dataset.busy, () => call("POST", button.dataset.post).finally(redraw));
  button.disabled = false;
});

on("click", "[data-delete]", ({ dataset }) => confirm(dataset.ask) && attempt("Deleting", async () => {
  await call("DELETE", dataset.delete);
  dataset.then ? location.assign(dataset.then) : await redraw();
}));

function filter(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
  attempt("Loading", redraw);
}
on("submit", "[data-filter]", filter);
on("change", "[data-filter] select", (select) => filter(select.form));

on("toggle", "details[data-row]", (row) => attempt("Loading", async () => {
  row.lastElementChild.replaceChildren(...(await fetched(row.dataset.row)).getElementById("row").children);
  delete row.dataset.row;
  drawVerdicts();
}));

on("click", "#error", (error) => (error.textContent = ""));
