// The texts that she has ticked. They stay ticked while she searches for more.

export const selected = new Set();

export function showSelection() {
  document.querySelectorAll("[name=text]").forEach((box) => (box.checked = selected.has(box.value)));
  const bar = document.querySelector("#selection");
  if (!bar) return;
  bar.hidden = !selected.size;
  bar.querySelector("b").textContent = `${selected.size} selected`;
}

export function clearSelection() {
  selected.clear();
  showSelection();
}

document.addEventListener("change", ({ target }) => {
  if (target.name !== "text") return;
  selected[target.checked ? "add" : "delete"](target.value);
  showSelection();
});

document.addEventListener("click", ({ target }) => target.id === "unselect" && clearSelection());
