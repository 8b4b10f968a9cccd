// A key does what the control with that `data-press` does, unless she is typing. She is typing from
// the first letter in a field, or the first that is no command, until Esc or a click. So words never
// become commands, whatever has taken the focus away.

import { address } from "./address.js";
import { pressByKey } from "./controls.js";
import { hideNotice, showNotice } from "./notice.js";
import { KEY_MS, waitForKeys, withdrawKeys } from "./sync.js";

const COMMAND = /^[npkdumsatifzy/?[\]]$/;
const FIELD = "textarea, select, input:not([type=radio], [type=checkbox])";

let isTyping = false;
let hasStrayed = false; // whether letters have gone past the control that has the focus
let letterAt = -Infinity;

let shown = null; // the address whose view is on the page
const waiting = [];

/** A key that is pressed on the way to another view is meant for that view. */
export function pressWaiting(arrivedAt = shown) {
  shown = arrivedAt;
  while (waiting.length && shown === String(address())) {
    const { key, isSingle } = waiting.shift();
    const control = controlFor(key);
    if (control?.type === "search") control.focus();
    else if (control && isSingle) pressByKey(control);
    else control?.click();
  }
}

const controlFor = (key) => document.querySelector(`[data-press~="${CSS.escape(key)}"]`);

const switchedOn = document.querySelector("#use-keys");
switchedOn.checked = !localStorage.getItem("review-keys-off");
switchedOn.addEventListener("change", () => localStorage.setItem("review-keys-off", switchedOn.checked ? "" : "yes"));

function stopTyping() {
  if (hasStrayed) hideNotice("news");
  isTyping = hasStrayed = false;
}

document.addEventListener("pointerdown", ({ target }) => target.closest("#notice") || stopTyping());
document.addEventListener("input", ({ target }) => target.matches(FIELD) && (isTyping = true));
document.addEventListener("focusin", ({ target }) => target.matches(FIELD) && (isTyping = true));

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing) return;
  if (event.key === "Escape") stopTyping();
  if (event.key === "Tab") hasStrayed = false;
  if (target.matches(FIELD)) {
    if (event.key === "Escape" && !target.closest("[popover]")) (event.preventDefault(), target.blur());
    else if (event.key === "Enter" && target.matches("textarea[rows='1']")) event.preventDefault();
    return;
  }
  const key = event.key.toLowerCase();
  // Some keyboards need AltGr, which is Ctrl and Alt, for the brackets.
  const isSingle = !event.metaKey && event.ctrlKey === event.altKey;
  if (isSingle && isTyped(key)) return stray(event);
  if (isSingle && key.trim().length === 1) letterAt = performance.now();
  if (document.querySelector(":popover-open, #app[inert], #notice.lost:not([hidden])")) return;
  if (!(isSingle ? switchedOn.checked && COMMAND.test(key) : !event.altKey && ["z", "y"].includes(key))) return;
  event.preventDefault();
  waitForKeys();
  if (waiting.some((earlier) => "am/".includes(earlier.key))) return; // she is typing ahead into a field
  if (key === "/" && !controlFor("/")) waiting.push({ key: "t" });
  waiting.push({ key: !isSingle && event.shiftKey ? "y" : key, isSingle });
  pressWaiting();
});

/** Space and Enter press a button, but not at the end of a word. */
function isTyped(key) {
  if (key === "enter") return hasStrayed;
  if (key === " ") return hasStrayed || performance.now() - letterAt < KEY_MS;
  return key.length === 1 && (isTyping || !COMMAND.test(key));
}

function stray(event) {
  event.preventDefault();
  isTyping = hasStrayed = true;
  waiting.length = 0;
  withdrawKeys();
  if (!document.querySelector("#notice:is(.held, .lost):not([hidden])")) {
    showNotice("news", "You are typing outside a field, which changes nothing. Choose a field, or press Esc to use the keys.");
  }
}
