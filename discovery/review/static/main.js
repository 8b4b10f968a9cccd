// The review page. The server writes each view as HTML; these modules set it in place, and send
// back what she does.

import { arrive } from "./address.js";
import { showChatbot } from "./chatbot.js";
import { takeDrafts } from "./controls.js";
import { pressWaiting } from "./keys.js";
import { morph } from "./morph.js";
import { hideNotice } from "./notice.js";
import { showSelection } from "./selection.js";
import { keepInStep, leaveFor, refresh, settle } from "./sync.js";

const app = document.querySelector("#app");
let hasMoved = true;

addEventListener("hashchange", () => {
  hasMoved = true;
  refresh();
});
app.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-target]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leaveFor(link.href);
});
document.querySelector("#apply").addEventListener("click", () => settle({ apply: true }));
document.querySelector("#discard").addEventListener("click", () => settle({ apply: false }));
document.querySelector("#dismiss").addEventListener("click", () => hideNotice("news"));

keepInStep((html, at) => {
  const focused = document.activeElement;
  morph(app, html);
  showSelection();
  if (!focused.isConnected || focused.disabled) app.querySelector("main").focus({ preventScroll: true });
  if (hasMoved) arrive();
  hasMoved = false;
  showChatbot();
  takeDrafts();
  pressWaiting(at);
});
