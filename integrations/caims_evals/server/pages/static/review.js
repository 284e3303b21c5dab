import { attempt, byId, call, on, redraw } from "./app.js";

const form = byId("label"), note = form?.elements.note;
const KEYS = { p: "pass", f: "fail", u: "undo", j: "next", k: "previous", ArrowRight: "next", ArrowLeft: "previous" };
let passed = JSON.parse(form?.dataset.passed ?? "null"), saving = Promise.resolve(true), isLeaving = false;
let stored = state();

// What the server does not have yet waits in this browser, through a reload or a lapsed sign-in.
const draft = `caims ${form?.dataset.address} ${form?.dataset.reviewer}`;

function state() {
  return JSON.stringify({ passed, note: note?.value });
}

function changed() {
  for (const button of form.querySelectorAll("#pass, #fail")) button.setAttribute("aria-pressed", button.value === String(passed));
  byId("undo").setAttribute("aria-disabled", passed === null);
  if (state() === stored && (passed !== null || !note.value)) localStorage.removeItem(draft);
  else localStorage.setItem(draft, state());
}

// Saves take turns. Each sends all that is unsaved, so the next one makes up for a failure.
function save() {
  return (saving = saving.then(() => state() === stored || attempt("Saving", async () => {
    const sent = state();
    await call("PUT", form.dataset.address, { ...JSON.parse(sent), reviewer: form.dataset.reviewer });
    stored = sent;
    changed();
    if (!isLeaving) await redraw();
  })));
}

if (form) {
  history.replaceState(null, "", form.dataset.here);
  stored = JSON.stringify({ passed, note: note.defaultValue });
  if (localStorage.getItem(draft)) ({ passed, note: note.value } = JSON.parse(localStorage.getItem(draft)));
  changed();
  if (passed !== null) save();
  note.addEventListener("input", changed);
  note.addEventListener("change", () => passed !== null && save());
  addEventListener("online", save);
}

on("submit", "#label", (_, event) => {
  if (isLeaving) return; // it was meant for the next row, which the reviewer has not seen yet
  passed = JSON.parse(event.submitter.value);
  changed();
  save();
});

on("click", "a[href]:not(.skip)", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (isLeaving) return;
  isLeaving = !link.hasAttribute("download");
  if (await save()) location.assign(link.href);
  else isLeaving = false;
});
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.target === note) {
    if (key !== "Escape" && (key !== "Enter" || event.shiftKey)) return;
    note.blur();
  } else if (key === "n" && !isLeaving) note?.focus();
  else if (byId(KEYS[key]) && !event.repeat) byId(KEYS[key]).click();
  else return;
  event.preventDefault();
});
