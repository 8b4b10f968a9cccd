// Keeps the page and the file in step. One request is under way at a time: first what waits in the
// outbox, in order, and then the view. So a view never undoes what she has just typed.

import { address, goTo } from "./address.js";
import { hideNotice, showNotice, showSaving } from "./notice.js";
import * as outbox from "./outbox.js";
import { Refusal, fetchView, send } from "./server.js";

const POLL_MS = 600;
const TYPING_MS = 250;
export const KEY_MS = 500;

let version = null; // of the file, as the page shows it
let seen = ""; // the stamp of the view that it shows
let held = null; // why the edits in the outbox were refused
let lost = null; // why no server answers
let quietUntil = 0; // nothing is sent before then, since more may be typed
let destination = null; // another target's page, to open once everything is saved
let wake = () => {};

const edits = () => outbox.waiting().filter((letter) => letter.says);
/** A change of the file holds up every edit, and any other refusal only the one that met it. */
const refused = () => (held.status === 409 ? edits() : edits().slice(0, 1));

/** `field` names the field that the action was typed into. `byKey` says that a single key asked for it. */
export function submit(action, says, { field, byKey }) {
  outbox.add({ action, says, field, byKey, version });
  quietUntil = performance.now() + (byKey ? KEY_MS : field ? TYPING_MS : 0);
  report();
  wake();
}

/** Another key has been pressed, so it is not yet known whether the last ones begin a word. */
export function waitForKeys() {
  if (outbox.waiting().some((letter) => letter.byKey)) quietUntil = performance.now() + KEY_MS;
}

/** The last keys did begin a word. */
export function withdrawKeys() {
  outbox.remove((letter) => letter.byKey && !letter.isSent);
  refresh();
}

export function refresh() {
  seen = "";
  wake();
}

export function leaveFor(url) {
  destination = url;
  wake();
}

/** Her answer on the edits that were refused. */
export function settle({ apply }) {
  if (apply) outbox.rebase(version);
  else outbox.remove((letter) => refused().includes(letter));
  held = null;
  hideNotice("held");
  refresh();
}

export async function keepInStep(show) {
  for (const port of outbox.otherPorts()) {
    showNotice("news", `Your tab at port ${port} has edits that are not saved. Paste this page's address into it. If you have closed it, run the review with --port ${port}.`);
  }
  for (;;) {
    const pause = await step(show).catch(lose);
    report();
    if (pause) await new Promise((resolve) => setTimeout((wake = resolve), pause));
  }
}

/** Do the next thing, and return how long to wait after it. */
async function step(show) {
  if (held && !edits().length) settle({ apply: true }); // another tab has dealt with them
  const [next] = outbox.waiting();
  if (destination && !next) location.assign(destination);
  if (held || !next) {
    destination = null;
    return look(show);
  }
  const stillTyping = quietUntil - performance.now();
  return stillTyping > 0 ? stillTyping : deliver(next);
}

async function deliver(letter) {
  seen = "";
  letter.isSent = true;
  try {
    const saved = await send(letter);
    outbox.rebase(saved.version, letter.version);
    outbox.remove((other) => other === letter);
    version &&= saved.version; // the first view is yet to come
    found();
    if (letter.says && letter.byKey) showNotice("news", `${letter.says}. Z undoes that.`);
    else if (letter.says) hideNotice("news");
    if (saved.show && !letter.isOld) goTo({ view: "dimension", id: saved.show });
  } catch (error) {
    if (!error.isAnswer) throw error;
    found();
    outbox.remove((other) => !other.says);
    if (letter.says || (edits().length && error.status === 409)) held = error;
    else showNotice("news", error.message);
  }
  return 0;
}

async function look(show) {
  const asked = String(address());
  const view = await fetchView(asked, seen);
  found();
  if (asked !== String(address()) || (outbox.waiting().length && !held)) return 0;
  if (!view) return seen ? POLL_MS : 0;
  if (version && view.version && view.version !== version && !held) {
    showNotice("news", "consolidation.yaml was changed in an editor or in another tab. This is how it is now.");
  }
  [version, seen] = [view.version ?? version, view.stamp];
  show(view.html, asked);
  return outbox.waiting().length && !held ? 0 : POLL_MS;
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
  else if (held) showNotice("held", held.message, refused(), held.status === 409);
  // A tab that the new server does not know could only gather edits which it can never save.
  document.querySelector("#app").inert = Boolean(held) || lost?.status === 403;
}
