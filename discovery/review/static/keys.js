// A key does what the control with that `data-press` does.

import { address } from "./address.js";

let shown = null; // the address whose view is on the page
const waiting = [];

/** A key that is pressed on the way to another view is meant for that view. */
export function pressWaiting(arrivedAt = shown) {
  shown = arrivedAt;
  while (waiting.length && shown === String(address())) {
    const control = controlFor(waiting.shift());
    if (control?.type === "search") control.focus();
    else control?.click();
  }
}

const controlFor = (key) => document.querySelector(`[data-press~="${CSS.escape(key)}"]`);

const switchedOn = document.querySelector("#use-keys");
switchedOn.checked = !localStorage.getItem("review-keys-off");
switchedOn.addEventListener("change", () => localStorage.setItem("review-keys-off", switchedOn.checked ? "" : "yes"));

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing || document.querySelector(":popover-open, #app[inert]")) return;
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    const leaves = event.key === "Escape" || (event.key === "Enter" && target.matches("textarea"));
    if (leaves) {
      event.preventDefault();
      target.blur();
    }
    return;
  }
  const key = keyOf(event);
  if (!/^[a-z/?[\]]$/.test(key) || document.querySelector("#notice.lost:not([hidden])")) return;
  event.preventDefault();
  if (waiting.some((earlier) => "am/".includes(earlier))) return; // she is typing ahead into a field
  if (key === "/" && !controlFor("/")) waiting.push("t");
  waiting.push(key);
  pressWaiting();
});

function keyOf(event) {
  const key = event.key.toLowerCase();
  // Some keyboards need AltGr, which is Ctrl and Alt, for the brackets.
  if (!event.metaKey && event.ctrlKey === event.altKey) return switchedOn.checked ? key : "";
  if (event.altKey || !["z", "y"].includes(key)) return "";
  return event.shiftKey ? "y" : key;
}
