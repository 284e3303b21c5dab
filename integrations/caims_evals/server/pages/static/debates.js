import { attempt, byId, call, on, once, redraw } from "./app.js";

const DOUBLE_CLICK = 600;
let isSpeaking = false, keepsGoing = false, lastStep = -DOUBLE_CLICK;

on("submit", "#new", once((form) => attempt("Creating the debate", async () => {
  const fields = new FormData(form), agentIds = fields.getAll("persona");
  if (agentIds.length < 2) throw new Error("Choose two personas or more.");
  const { debateId } = await call("POST", "/api/debate", {
    topic: fields.get("topic"), format: fields.get("format"), model: fields.get("model"), agentIds,
    maxTurns: Number(fields.get("rounds")), enableOrchestrator: fields.has("summary"),
  });
  location.assign(`/debates/${debateId}`);
})));

function showState() {
  if (!byId("run")) return;
  byId("run").textContent = keepsGoing ? "Pause" : "Let it run";
  byId("step").setAttribute("aria-disabled", String(isSpeaking));
}

// A long debate can outrun the rate limit, and then waits for the next minute.
async function nextTurn() {
  let turn;
  try {
    ({ turn } = await call("POST", byId("steps").dataset.address, { model: byId("model")?.value }));
  } catch (error) {
    if (!(keepsGoing && error.retryAfter)) throw error;
    byId("status").textContent = `Waiting ${error.retryAfter} s for the rate limit...`;
    await new Promise((resume) => setTimeout(resume, 1000 * error.retryAfter));
  }
  const isAtEnd = byId("debate").getBoundingClientRect().bottom < innerHeight;
  await redraw();
  if (isAtEnd) byId("debate").lastElementChild.scrollIntoView({ block: "nearest" });
  if (turn && !turn.score) {
    const why = turn.verdict?.failures[0]?.message ?? "";
    throw new Error(`${keepsGoing ? "The debate is paused, because the" : "The"} judge could not score that turn. ${why}`);
  }
}

async function advance() {
  if (isSpeaking) return showState();
  isSpeaking = true;
  do {
    showState();
    keepsGoing = (await attempt("The next turn is being spoken and scored", nextTurn)) && keepsGoing;

  } while (keepsGoing && byId("run"));
  isSpeaking = keepsGoing = false;
  showState();
}

on("click", "#step", (_, { timeStamp }) => {
  if (timeStamp - lastStep < DOUBLE_CLICK) return;
  lastStep = timeStamp;
  advance();
});
on("click", "#run", () => ((keepsGoing = !keepsGoing) ? advance() : showState()));
