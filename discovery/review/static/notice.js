// Whether all is saved, and what she must know when it is not.

const notice = document.querySelector("#notice");
const saving = document.querySelector("#saving");
let shown = "";

export function showSaving(state) {
  const words = { saved: "Saved", saving: "Saving…", unsaved: "Not saved" }[state];
  if (saving.textContent !== words) Object.assign(saving, { textContent: words, className: state });
}

/** `kind` is `news`, `lost` where no server answers, or `held` where she must decide on `edits`. */
export function showNotice(kind, message, edits = [], fileHasChanged = false) {
  const lines = edits.filter((edit, n) => !edit.field || edit.field !== edits[n + 1]?.field).map((edit) => edit.says);
  const content = JSON.stringify([kind, message, lines]);
  if (content === shown) return; // a screen reader would say it again
  shown = content;
  const fate = { lost: ` These changes wait in this browser, and are saved when you open the review on port ${location.port}:`, held: " Not saved:" }[kind];
  notice.querySelector("p").textContent = message + (lines.length ? fate : "");
  notice.querySelector("ul").replaceChildren(...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })));
  notice.querySelector("#apply").textContent = fileHasChanged ? "Apply to the file as it is now" : "Try again";
  Object.assign(notice, { className: kind, hidden: false });
  if (kind === "held") notice.focus();
}

export function hideNotice(kind) {
  if (notice.className === kind) [notice.hidden, shown] = [true, ""];
}
