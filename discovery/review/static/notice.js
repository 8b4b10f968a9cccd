// Whether all is saved, and what she must know when it is not.

const notice = document.querySelector("#notice");
const saving = document.querySelector("#saving");
let shown = "";

export function showSaving(state) {
  const words = { saved: "Saved", saving: "Saving…", unsaved: "Not saved" }[state];
  if (saving.textContent !== words) Object.assign(saving, { textContent: words, className: state });
}

/** `kind` is `news`, `lost` where no server answers, or `held` where she must decide on `edits`. */
export function showNotice(kind, message, edits = []) {
  const lines = edits.map((edit) => edit.says);
  if (shown === (shown = JSON.stringify([kind, message, lines]))) return;
  const fate = { lost: " These changes will be saved then:", held: " Not saved:" }[kind];
  notice.querySelector("p").textContent = message + (lines.length ? fate : "");
  notice.querySelector("ul").replaceChildren(...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })));
  Object.assign(notice, { className: kind, hidden: false });
  if (kind === "held") notice.focus();
}

export function hideNotice(...kinds) {
  if (kinds.includes(notice.className)) [notice.hidden, shown] = [true, ""];
}
