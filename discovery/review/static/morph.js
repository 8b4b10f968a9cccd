// Make the page match new HTML by changing only what differs, so that focus, scrolling, open folds
// and half-filled dialogs stay as they are.

const keyOf = (node) => node.id || node.dataset?.key || "";

export function morph(root, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(root, template.content);
  root.querySelectorAll("[data-do], [data-address]").forEach(showSaved);
}

function morphChildren(parent, wanted) {
  const kind = (node) => `${node.nodeName} ${keyOf(node)}`;
  const spare = new Map();
  for (const node of parent.childNodes) {
    if (!spare.has(kind(node))) spare.set(kind(node), []);
    spare.get(kind(node)).push(node);
  }
  const pairs = [...wanted.childNodes].map((next) => [spare.get(kind(next))?.shift(), next]);
  [...spare.values()].flat().forEach((node) => node.remove());
  let place = parent.firstChild;
  for (const [old, next] of pairs) {
    if (old) morphNode(old, next);
    if (old?.contains(document.activeElement)) place = old; // moving it would lose the focus
    if (old && old === place) place = place.nextSibling;
    else parent.insertBefore(old ?? next, place);
  }
}

function morphNode(old, next) {
  if (old.isEqualNode(next)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = next.nodeValue);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.matches(":popover-open select")) return; // her choice must not move while she makes it
  morphChildren(old, next);
}

/** A control that has been used no longer follows its HTML. The server drops spaces at the ends. */
function showSaved(control) {
  if (control.matches("[type=checkbox], [type=radio]")) control.checked = control.defaultChecked;
  else if (control.matches("select")) control.selectedIndex = Math.max(0, [...control.options].findIndex((o) => o.defaultSelected));
  else if (control.matches("input, textarea") && control.value.trim() !== control.defaultValue.trim()) control.value = control.defaultValue;
}
