// What every page does: call the server, say what is going on, and redraw its live parts.
import { drawVerdicts } from "./verdict.js";

export const byId = (id) => document.getElementById(id);
let waiting = 0, redraws = 0, poll, pressed = Promise.resolve(), release;

async function ask(address, options) {
  const reply = await fetch(address, options).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, and try again.");
  });
  if (reply.status === 401) location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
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

// What the server last sent for each part, before the user or a script changed it.
const sources = new WeakMap(), isLive = (part) => part.hasAttribute("data-live");

function remember(part) {
  sources.set(part, part.outerHTML);
  if (isLive(part)) [...part.children].forEach(remember);
}

// Only what the server changed is replaced, so open boxes, typed text and the focus stay.
function patch(live, fresh) {
  const unused = new Set([...live.children].filter((old) => sources.has(old)));
  const wanted = [...fresh.children].map((part) => {
    const source = part.outerHTML;
    const old = [...unused].find((one) => (isLive(part) ? one.id === part.id : sources.get(one) === source));
    if (!old) return remember(part), part;
    unused.delete(old);
    if (isLive(old)) patch(old, part);
    return old;
  });
  unused.forEach((old) => old.remove());
  let next = live.firstElementChild;
  for (const part of wanted) {
    if (part === next) next = next.nextElementSibling;
    else live.insertBefore(part, next);
  }
}

export async function redraw() {
  const turn = ++redraws, fresh = await fetched(location.href);
  await pressed;
  if (turn !== redraws) return;
  const focused = document.activeElement.id;
  for (const part of document.querySelectorAll("[data-live]:not([data-live] *)")) {
    if (fresh.getElementById(part.id)) patch(part, fresh.getElementById(part.id));
  }
  if (focused) byId(focused)?.focus({ preventScroll: true });
  drawn();
}

// A part with data-poll stands for work that the server is still doing.
function drawn() {
  drawVerdicts();
  clearTimeout(poll);
  if (document.querySelector("[data-poll]")) poll = setTimeout(() => redraw().catch(drawn), 700);
}

// A button that is replaced or moved between the press and the release loses its click.
addEventListener("pointerdown", () => { release?.(); pressed = new Promise((done) => (release = done)); }, true);
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(type, () => setTimeout(release ?? Object));

// Runs one thing at a time. After it has gone to another page, it does not run again.
export function once(work) {
  let isBusy = false;
  addEventListener("pageshow", () => (isBusy = false));
  return async (...given) => {
    if (isBusy) return;
    isBusy = true;
    isBusy = await work(...given);
  };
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
  let next;
  await attempt(button.dataset.busy, async () => {
    try {
      ({ next } = await call("POST", button.dataset.post, JSON.parse(button.dataset.body ?? "{}")));
    } finally {
      next ? location.assign(next) : await redraw();
    }
  });
  button.disabled = Boolean(next);
});

on("submit", "[data-rename]", (form) => attempt("Renaming", async () => {
  await call("PATCH", form.dataset.rename, { title: form.elements.title.value });
  form.closest("details").open = false;
  await redraw();
}));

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
on("change", "[data-filter] :is(select, [type=checkbox])", (field) => filter(field.form));

on("toggle", "details[data-row]", (row) => attempt("Loading", async () => {
  row.lastElementChild.replaceChildren(...(await fetched(row.dataset.row)).getElementById("row").children);
  delete row.dataset.row;
  drawVerdicts();
}));

on("click", "#error", (error) => (error.textContent = ""));
document.querySelectorAll("[data-live]").forEach(remember);
drawn();
