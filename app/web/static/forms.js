// Sends a form in the background and shows its outcome beneath it. What was typed stays, and so does the
// chosen file: a preview, its questions and the real import all send that one file, which is never parked
// on the server between steps.

import { dropDraft, keyOf, remembered } from "./drafts.js";
import { clearMessages, placeMessages } from "./messages.js";

const IN_PLACE = { "Outcome-In-Place": "1" };
const POLL_MILLISECONDS = 400;

function outcomeOf(form) {
  let outcome = form.querySelector(".outcome");
  if (!outcome) {
    outcome = Object.assign(document.createElement("div"), { className: "outcome" });
    form.append(outcome);
  }
  outcome.tabIndex = -1;
  return outcome;
}

function say(outcome, className, textContent) {
  outcome.replaceChildren(Object.assign(document.createElement("p"), { className, textContent }));
}

// Shows a reply, following a job to its end. Gives true if the reply leads to another page.
async function show(outcome, request) {
  const form = outcome.closest("form");
  const noteJob = (address) => form && remembered.set(keyOf("job", form), address);
  let control;
  try {
    for (let reply = await request; ; ) {
      if (reply.status === 204) {
        noteJob(null);
        if (form) dropDraft(form);
        leaveFor(reply.headers.get("Location"));
        return true;
      }
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const news = page.querySelector("[data-outcome]");
      if (!news) throw new Error(`status ${reply.status}`);
      outcome.replaceChildren(...news.children);
      outcome.dispatchEvent(new Event("outcome", { bubbles: true }));
      if (outcome.querySelector("[data-saved]") && form) dropDraft(form);
      const job = outcome.querySelector("[data-job]");
      noteJob(job?.dataset.job);
      if (!job) break;
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      reply = await fetch(job.dataset.job, { headers: IN_PLACE });
    }
    control = form && placeMessages(form, outcome);
  } catch (error) {
    const advice = "Check the connection. If you changed the file, choose it again.";
    say(outcome, "notice bad", `The service gave no answer (${error.message}). ${advice}`);
  }
  const shown = control?.closest(".field") ?? control ?? outcome;
  (control ?? outcome).focus({ preventScroll: true });
  shown.scrollIntoView({ block: "nearest" });
  return false;
}

function leaveFor(address) {
  const target = new URL(address, location);
  const samePage = target.pathname + target.search === location.pathname + location.search;
  location.assign(target);
  if (samePage && target.hash) location.reload();
}

async function work(form, request) {
  const outcome = outcomeOf(form);
  form.ariaBusy = "true";
  say(outcome, "hint", "Working…");
  if (!(await show(outcome, request))) form.ariaBusy = null;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || form.matches("[data-plain]") || submitter?.matches("[data-plain]")) return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  clearMessages(form);
  const outcome = outcomeOf(form);
  const body = new FormData(form, submitter);
  // Answers to an import's questions go with every later step, and can still be changed.
  for (const need of outcome.querySelectorAll(".need")) form.querySelector(".answers").append(need);
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  await work(form, fetch(address, { method: "POST", body, headers: IN_PLACE }));
});

// A preview is of the file that was sent, so no other can be chosen until it has come.
document.addEventListener("click", (event) => {
  if (event.target.matches("[aria-busy] [type=file]")) event.preventDefault();
});

// The Back button must not bring up a form that is still busy, or a class after signing out.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// What was said of one file must not carry over to the next.
document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  clearMessages(target.form);
  if (target.form.querySelector(".outcome > *")) {
    for (const input of target.form.querySelectorAll("[data-per-file] input")) input.value = "";
  }
  for (const part of target.form.querySelectorAll(".answers, .outcome")) part.replaceChildren();
});

const job = document.querySelector("[data-job]");
if (job) show(job.closest("[data-outcome]"), fetch(job.dataset.job, { headers: IN_PLACE }));

// A job that a form started is followed again after a reload, and the form stays busy until it ends.
for (const form of document.querySelectorAll("form[method=post]")) {
  const address = remembered.get(keyOf("job", form));
  if (address) work(form, fetch(address, { headers: IN_PLACE }));
}
