import { attempt, byId, call, on, redraw } from "./app.js";

let isSpeaking = false, keepsGoing = false;

on("submit", "#new", (form) => attempt("Creating the debate", async () => {
  const fields = new FormData(form), agentIds = fields.getAll("persona");
  if (agentIds.length < 2) throw new Error("Choose two personas or more.");
  const { debateId } = await call("POST", "/api/debate", {
    topic: fields.get("topic"), format: fields.get("format"), model: fields.get("model"), agentIds,
    maxTurns: Number(fields.get("rounds")), enableOrchestrator: fields.has("summary"),
  });
  location.assign(`/debates/${debateId}`);
}));

function showState() {
  if (!byId("run")) return;
  byId("run").textContent = keepsGoing ? "Pause" : "Let it run";
  byId("step").setAttribute("aria-disabled", String(isSpeaking));
}

// A long debate can outrun the rate limit, and then waits for the next minute.
async function nextTurn() {
  try {
    await call("POST", byId("steps").dataset.address);
  } catch (error) {
    if (!(keepsGoing && error.retryAfter)) throw error;
    byId("status").textContent = `Waiting ${error.retryAfter} s for the rate limit...`;
    await new Promise((resume) => setTimeout(resume, 1000 * error.retryAfter));
  }
  await redraw();
}

async function advance() {
  if (isSpeaking) return showState();
  isSpeaking = true;
  do {
    showState();
    keepsGoing = (await attempt("The next turn is being spoken and scored", nextTurn)) && keepsGoing;
    byId("steps").scrollIntoView({ block: "nearest" });
  } while (keepsGoing && byId("run"));
  isSpeaking = keepsGoing = false;
  showState();
}

on("click", "#step", advance);
on("click", "#run", () => ((keepsGoing = !keepsGoing) ? advance() : showState()));
