// What has been asked for and is not yet saved. Each edit also waits in the browser's storage, so
// that it outlives a reload, a closed tab and a stopped server. It has a key of its own, by which
// every tab and every later server knows that it is saved.

import { address } from "./address.js";

const { study } = document.body.dataset;
const prefix = (of = study) => `review-edit:${of}:`;
const place = (letter) => prefix() + letter.key;

// Storage belongs to one port, but a cookie is seen on all. Other servers get it too, so it holds no edit.
const COOKIE = `review-unsaved-${study}-`;
const flagUnsaved = (isSet) => (document.cookie = `${COOKIE}${location.port}=1; SameSite=Strict; Max-Age=${isSet ? 30 * 86400 : 0}`);

/** The other ports at which this browser holds unsaved edits of this study. */
export const otherPorts = () =>
  [...document.cookie.matchAll(new RegExp(`${COOKIE}(\\d+)=`, "g"))].map(([, port]) => port).filter((port) => port !== location.port);

const stored = () => Object.keys(localStorage).filter((name) => name.startsWith(prefix()));

takeCarried();
/** Each has its `key`, `action`, the `version` of the file that it was made on and, if it is an edit, `says`. */
let letters = stored()
  .map((name) => ({ ...JSON.parse(localStorage.getItem(name)), isOld: true, isSent: true }))
  .sort((one, other) => one.time - other.time);
flagUnsaved(letters.length);

/** The letters in order, but for those that another tab has saved or discarded meanwhile. */
export const waiting = () => (letters = letters.filter((letter) => !letter.says || localStorage.getItem(place(letter))));

/** More typing in a field takes the place of what was typed there just before, unless that may be saved. */
export function add(letter) {
  const last = waiting().at(-1);
  const added = { ...letter, key: crypto.randomUUID(), time: Math.max(Date.now(), (last?.time ?? 0) + 1) };
  letters.push(added);
  store(added);
  remove((other) => other === last && letter.field && last.field === letter.field && !last.isSent);
}

export function remove(unwanted) {
  const gone = letters.filter(unwanted);
  gone.forEach((letter) => localStorage.removeItem(place(letter)));
  letters = letters.filter((letter) => !gone.includes(letter));
  if (gone.length) flagUnsaved(stored().length);
}

/** Count the letters that were made on one version, or on any, as made on another. */
export function rebase(to, from) {
  for (const letter of waiting().filter((letter) => !from || letter.version === from)) {
    letter.version = to;
    store(letter);
  }
}

function store(letter) {
  if (!letter.says) return;
  localStorage.setItem(place(letter), JSON.stringify(letter));
  flagUnsaved(true);
}

/** Go to the review at another address, and take the edits along. They also stay here, in case it is mistyped. */
export function carryTo(given) {
  const [url, parts] = [new URL(given), address()];
  parts.set("carried", JSON.stringify({ study, from: location.port, letters: waiting().filter((letter) => letter.says) }));
  const target = new URLSearchParams(location.search).get("target");
  if (target) url.searchParams.set("target", target);
  url.hash = parts;
  location.assign(url);
}

function takeCarried() {
  const parts = address();
  const carried = JSON.parse(parts.get("carried"));
  if (!carried) return;
  carried.letters.forEach((letter) => localStorage.setItem(prefix(carried.study) + letter.key, JSON.stringify(letter)));
  document.cookie = `${COOKIE}${carried.from}=; Max-Age=0`;
  parts.delete("carried");
  history.replaceState(null, "", `#${parts}`);
}
