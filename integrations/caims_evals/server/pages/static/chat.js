import { attempt, byId, call, on, redraw } from "./app.js";
import { make } from "./verdict.js";

// A message that is sent again after an error keeps its key, so it is answered only once.
let key = null;
const session = () => encodeURIComponent(byId("ask")?.dataset.session || decodeURIComponent(location.pathname.split("/")[2]));
const showQuestion = () => [...document.querySelectorAll("#messages > .user")].at(-1)?.scrollIntoView();

on("submit", "#ask", async (form) => {
  const { message, model } = form.elements, text = message.value;
  if (message.readOnly || !text.trim()) return;
  const pending = make("div", { class: "part user" }, make("p", { class: "label" }, "User"), make("p", { class: "text", dir: "auto" }, text));
  const body = { message: text, model: model.value, sessionId: form.dataset.session || undefined, enableScoring: false };
  let said;
  key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  message.readOnly = true;
  byId("messages").append(pending);
  showQuestion();
  await attempt("The model is answering", async () => {
    said = await call("POST", "/api/chat", body, { "idempotency-key": key });
    [form.dataset.session, message.value, key] = [said.sessionId, "", null];
    history.replaceState(null, "", `/chat/${session()}`);
    await redraw();
  });
  pending.remove();
  message.readOnly = false;
  message.focus({ preventScroll: true });
  if (!said) return;
  showQuestion();
  document.querySelector(`[data-post$="/${said.messageId}/score"]`)?.click();
});

on("keydown", "#ask textarea", (box, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  box.form.requestSubmit();
});

on("submit", "#rename", (form) => attempt("Renaming", async () => {
  await call("PATCH", `/api/session/${session()}`, { title: form.elements.title.value });
  await redraw();
}));
