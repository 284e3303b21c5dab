import { attempt, byId, call, on, redraw } from "./app.js";

const form = byId("label");
const KEYS = { p: "pass", f: "fail", u: "undo", j: "next", k: "previous", ArrowRight: "next", ArrowLeft: "previous" };
let passed = JSON.parse(form?.dataset.passed ?? "null"), saving = Promise.resolve(true);
if (form) history.replaceState(null, "", form.dataset.here);

// Saves take turns, and the page is left only after the last one has succeeded.
function save() {
  const body = { passed, note: form.elements.note.value };
  saving = saving.then(() => attempt("Saving", () => call("PUT", form.dataset.address, body).then(redraw)));
}

on("submit", "#label", (_, event) => {
  passed = JSON.parse(event.submitter.value);
  save();
});
on("change", "#label textarea", () => passed !== null && save());

on("click", "#next, #previous", async (link, event) => {
  event.preventDefault();
  if (passed === null && form?.elements.note.value.trim() && !confirm("A note is stored only with a label. Leave this row without it?")) return;
  if (await saving) location.assign(link.href);
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.target === form?.elements.note) {
    if (key !== "Escape" && (key !== "Enter" || event.shiftKey)) return;
    event.target.blur();
  } else if (key === "n") form?.elements.note.focus();
  else if (byId(KEYS[key]) && !event.repeat) byId(KEYS[key]).click();
  else return;
  event.preventDefault();
});
