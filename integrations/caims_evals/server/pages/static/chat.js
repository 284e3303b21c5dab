import { attempt, byId, call, on, redraw } from "./app.js";
import { make } from "./verdict.js";

// A message that is sent again after an error keeps its key, so it is answered only once.
let key = null;
const showQuestion = () => [...document.querySelectorAll("#messages > .user")].at(-1)?.scrollIntoView();

on("submit", "#ask", async (form) => {
  const { message, model } = form.elements, text = message.value;
  if (message.readOnly || !text.trim()) return;
  const pending = make("div", { class: "part user" }, make("p", { class: "label" }, "User"), make("p", { class: "text", dir: "auto" }, text));
  const body = { message: text, model: model.value, sessionId: form.dataset.session || undefined };
  key ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  message.readOnly = true;
  byId("messages").append(pending);
  showQuestion();
  const isAnswered = await attempt("The model is answering", async () => {
    const { sessionId } = await call("POST", "/chat", body, { "idempotency-key": key });
    [form.dataset.session, message.value, key] = [sessionId, "", null];
    history.replaceState(null, "", `/chat/${encodeURIComponent(sessionId)}`);
    await redraw();
  });
  pending.remove();
  message.readOnly = false;
  message.focus({ preventScroll: true });
  if (isAnswered) showQuestion();
});

on("keydown", "#ask textarea", (box, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  box.form.requestSubmit();
});

// On a phone the two side panels stand folded above the conversation.
const narrow = matchMedia("(max-width: 66rem)");
const fold = () => document.querySelectorAll(".side").forEach((side) => (side.open = !narrow.matches));
narrow.addEventListener("change", fold);
fold();
if (location.hash) byId(location.hash.slice(1))?.scrollIntoView();
