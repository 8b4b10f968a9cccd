// Turns the use of a control into the action that its HTML names: see templates/review/controls.html.

import { amend } from "./address.js";
import { carryTo } from "./outbox.js";
import { clearSelection, selected } from "./selection.js";
import { refresh, submit } from "./sync.js";

let byKey = false;

/** Use a control on behalf of a single key. */
export function pressByKey(control) {
  byKey = true;
  control.click();
  byKey = false;
}

function act(control, values = {}, isTyped = false) {
  const { do: action, says } = control.dataset;
  const given = Object.values(values).filter((value) => typeof value === "string" && value);
  const words = says && [says, given.map((value) => `“${value}”`).join(", ")].filter(Boolean).join(": ");
  submit({ ...JSON.parse(action), ...values }, words, { field: isTyped && action, byKey });
  control.closest("[popover]")?.hidePopover();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-do]");
  if (button) act(button);
  if (button?.matches(".swap")) showSwapped();
  if (target.dataset.href) location.hash = target.dataset.href;
});

/** At once, so that what she types next is meant for the right pole even while no server answers. */
function showSwapped() {
  const [favor, against] = ["#field-favor", "#field-against"].map((place) => document.querySelector(place));
  [favor.value, against.value] = [against.value, favor.value];
}

document.addEventListener("input", ({ target }) => {
  if (target.dataset.address) {
    amend(target.dataset.address, target.value);
    refresh();
  } else if (target.dataset.do) {
    const values = { radio: {}, checkbox: { value: target.checked } }[target.type] ?? { value: target.value };
    act(target, values, target.type.startsWith("text"));
  }
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const values = Object.fromEntries(new FormData(form));
  if (form.id === "move") return carryTo(values.address);
  if (form.dataset.selected === "item") selected.forEach((item) => act(form, { ...values, item }));
  else act(form, form.dataset.selected ? { ...values, items: [...selected] } : values);
  if (form.dataset.selected) clearSelection();
  form.reset();
});

/** The model's drafts reach the file as typing does, so they cannot cross an edit of hers. */
export function takeDrafts() {
  document.querySelectorAll("#drafts [data-do]").forEach((draft) => act(draft, {}, true));
}
