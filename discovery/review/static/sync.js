// Keeps the page and the file in step. One request is under way at a time: first what waits in the
// outbox, in order, and then the view. So a view never undoes what she has just typed.

import { address, goTo } from "./address.js";
import { hideNotice, showNotice, showSaving } from "./notice.js";
import * as outbox from "./outbox.js";
import { Refusal, fetchView, send } from "./server.js";

const POLL_MS = 600;
const TYPING_MS = 250;

let version = null; // of the file, as the page shows it
let seen = ""; // the stamp of the view that it shows
let held = null; // why the edits in the outbox were refused
let lost = null; // why no server answers
let typedAt = 0;
let wake = () => {};

const edits = () => outbox.letters.filter((letter) => letter.says);

/** `field` names the field that the action was typed into. */
export function submit(action, says, field) {
  outbox.add({ action, says, field, version });
  typedAt = field ? performance.now() : 0;
  report();
  wake();
}

export function refresh() {
  seen = "";
  wake();
}

/** Her answer on the edits that were refused. */
export function settle({ apply }) {
  if (apply) outbox.rebase(version);
  else outbox.remove(() => true);
  held = null;
  hideNotice("held");
  refresh();
}

export async function keepInStep(show) {
  for (;;) {
    const pause = await step(show).catch(lose);
    report();
    if (pause) await new Promise((resolve) => setTimeout((wake = resolve), pause));
  }
}

/** Do the next thing, and return how long to wait after it. */
async function step(show) {
  if (held || !outbox.letters.length) return look(show);
  const stillTyping = TYPING_MS - (performance.now() - typedAt);
  return stillTyping > 0 ? stillTyping : deliver(outbox.letters[0]);
}

async function deliver(letter) {
  seen = "";
  try {
    const saved = await send(letter.action, letter.version);
    outbox.remove((other) => other === letter);
    outbox.rebase(saved.version, letter.version);
    version = saved.version;
    found();
    if (letter.says) hideNotice("news");
    if (saved.show && !letter.isOld) goTo({ view: "dimension", id: saved.show });
  } catch (error) {
    if (!error.isAnswer) throw error;
    found();
    outbox.remove((other) => !other.says);
    if (edits().length) held = error;
    else showNotice("news", error.message);
  }
  return 0;
}

async function look(show) {
  const asked = String(address());
  const view = await fetchView(asked, seen);
  found();
  if (asked !== String(address()) || (outbox.letters.length && !held)) return 0;
  if (!view) return seen ? POLL_MS : 0;
  if (version && view.version && view.version !== version && !held) {
    showNotice("news", "consolidation.yaml was changed in an editor or in another tab. This is how it is now.");
  }
  [version, seen] = [view.version ?? version, view.stamp];
  show(view.html, asked);
  return outbox.letters.length && !held ? 0 : POLL_MS;
}

function found() {
  lost = null;
  hideNotice("lost");
}

function lose(error) {
  if (!(error instanceof Refusal)) reportError(error);
  lost = error;
  outbox.remove((letter) => !letter.says);
  return POLL_MS;
}

function report() {
  const waiting = edits();
  showSaving(!waiting.length ? "saved" : held || lost ? "unsaved" : "saving");
  if (lost) showNotice("lost", lost.message, waiting);
  else if (held) showNotice("held", held.message, waiting, held.status === 409);
  // A tab that the new server does not know could only gather edits which it can never save.
  document.querySelector("#app").inert = Boolean(held) || lost?.status === 403;
}
