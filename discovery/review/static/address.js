// Where she is on the page. It stands after the #, so reloading and going back both work.

export const address = () => new URLSearchParams(location.hash.slice(1));

export function goTo(parts) {
  location.hash = new URLSearchParams(parts);
}

/** Change one part, with no step in the browser's history. */
export function amend(name, value) {
  const parts = address();
  parts.set(name, value);
  history.replaceState(null, "", `#${parts}`);
}

/** Bring into sight what an address that she has just gone to is about. */
export function arrive() {
  const parts = address();
  const field = document.getElementById(`field-${parts.get("field")}`);
  document.querySelector("main").focus({ preventScroll: true });
  if (field) {
    field.closest("details")?.setAttribute("open", "");
    field.focus();
  } else if (parts.get("show")) document.querySelector("#search")?.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
  document.querySelector("#list [aria-current]")?.scrollIntoView({ block: "nearest" });
}
