// What has been asked for and is not yet saved. Edits also wait in the browser's storage, so that
// they outlive a reload, a closed tab and a stopped server.

const PREFIX = `review:${document.body.dataset.study}:`;
const OWN = PREFIX + crypto.randomUUID();

/** Each has `action`, the `version` of the file that it was made on and, if it is an edit, `says`. */
export const letters = adopt();
store();

function adopt() {
  const left = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const found = left.flatMap((key) => JSON.parse(localStorage.getItem(key)));
  left.forEach((key) => localStorage.removeItem(key));
  return found.map((letter) => ({ ...letter, isOld: true }));
}

function store() {
  const edits = letters.filter((letter) => letter.says);
  if (edits.length) localStorage.setItem(OWN, JSON.stringify(edits));
  else localStorage.removeItem(OWN);
}

/** More typing in a field takes the place of what was typed there just before. */
export function add(letter) {
  if (letter.field && letters.at(-1)?.field === letter.field) letters.pop();
  letters.push(letter);
  store();
}

export function remove(unwanted) {
  letters.splice(0, letters.length, ...letters.filter((letter) => !unwanted(letter)));
  store();
}

/** Count the letters that were made on one version, or on any, as made on another. */
export function rebase(to, from) {
  letters.filter((letter) => !from || letter.version === from).forEach((letter) => (letter.version = to));
  store();
}
