"use strict";

const byId = (id) => document.getElementById(id);
const form = JSON.parse(byId("form").textContent);
const questions = new Map([...document.querySelectorAll(".question")].map((q) => [q.dataset.id, q]));
const choicesOf = (id) => [...questions.get(id).querySelectorAll("button")];

// Each text has a key of its own, so that two open tabs cannot overwrite each other's work.
const keyOf = (name) => `dimension-discovery/${form.packet}/${name}`;
const unsaved = new Map();

function recall(name) {
  try {
    return JSON.parse(unsaved.get(name) ?? localStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

function remember(name, value) {
  try {
    localStorage.setItem(keyOf(name), JSON.stringify(value));
    unsaved.delete(name);
  } catch {
    unsaved.set(name, JSON.stringify(value));
    byId("unsaved").hidden = false;
  }
}

// No prototype, so that a question may be called `constructor`.
const answersOf = (text) => Object.assign(Object.create(null), recall(text.item));
const openQuestions = (text, given = answersOf(text)) => text.asked.filter((id) => !given[id]);
const unfinished = () => form.texts.filter((text) => openQuestions(text).length);

let position = 0;
let current = null; // the question that the keys answer; none once the last one is answered

function draw() {
  const text = form.texts[position];
  const given = answersOf(text);
  const left = unfinished().length;
  for (const [id, question] of questions) {
    question.hidden = !text.asked.includes(id);
    question.classList.toggle("current", id === current);
    for (const choice of choicesOf(id)) {
      choice.setAttribute("aria-pressed", choice.dataset.value === given[id]);
    }
  }
  form.texts.forEach((other, index) => {
    const open = openQuestions(other).length;
    const state = open === 0 ? "done" : open < other.asked.length ? "begun" : "open";
    const button = byId("overview").children[index];
    button.className = state;
    button.setAttribute("aria-label", `Text ${index + 1}, ${state}`);
    button.setAttribute("aria-current", index === position);
  });
  byId("note").value = given.note ?? "";
  byId("done").textContent = `${form.texts.length - left} of ${form.texts.length} done`;
  byId("progress").value = form.texts.length - left;
  byId("previous").disabled = position === 0;
  byId("next").classList.toggle("ready", left > 0 && !openQuestions(text).length);
  byId("download").classList.toggle("ready", left === 0);
  say(left ? "" : "All done, thank you. Press D to download your answers, and send that file back.");
}

function say(message) {
  byId("message").textContent = message;
}

function focusOn(id) {
  current = id ?? null;
  draw();
  if (current) questions.get(current).focus();
  else document.activeElement.blur();
}

function show(index) {
  position = Math.max(0, Math.min(form.texts.length - 1, index));
  remember("position", position);
  const text = form.texts[position];
  byId("position").textContent = `Text ${position + 1} of ${form.texts.length}`;
  byId("text").textContent = text.text;
  byId("text").scrollTop = 0;
  window.scrollTo(0, 0);
  focusOn(openQuestions(text)[0]);
}

function change(text, changes) {
  remember(text.item, { ...answersOf(text), ...changes });
}

function answer(id, value) {
  const text = form.texts[position];
  change(text, { [id]: value });
  focusOn(text.asked[text.asked.indexOf(id) + 1] ?? openQuestions(text)[0]);
}

// Keys move on after an answer, so on an empty question this undoes the one before.
function clear() {
  const text = form.texts[position];
  if (!answersOf(text)[current]) step(-1);
  change(text, { [current]: "" });
  draw();
}

function step(by) {
  const asked = form.texts[position].asked;
  const from = current ? asked.indexOf(current) : by < 0 ? asked.length : -1;
  focusOn(asked[Math.max(0, Math.min(asked.length - 1, from + by))]);
}

function next() {
  const open = openQuestions(form.texts[position]);
  if (open.length) {
    focusOn(open[0]);
    say("This text has open questions. Answer or skip them, or press → to come back later.");
    return;
  }
  const indexes = unfinished().map((text) => form.texts.indexOf(text));
  show(indexes.find((index) => index > position) ?? indexes[0] ?? position + 1);
}

function skipText() {
  const text = form.texts[position];
  change(text, Object.fromEntries(openQuestions(text).map((id) => [id, "skip"])));
  next();
}

function download() {
  const rows = form.texts.map((text) => {
    const given = answersOf(text);
    const cells = [...questions.keys(), "note"].map((id) => [id, given[id] ?? ""]);
    return { packet: form.packet, item: text.item, ...Object.fromEntries(cells) };
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(rows, null, 1)], { type: "application/json" }));
  link.download = form.download;
  link.click();
  const left = unfinished().length;
  say(`Downloaded ${form.download}. ${left ? `Texts still to finish: ${left}.` : "Send that file back."}`);
}

async function load(file) {
  const rows = await file.text().then(JSON.parse).catch(() => null);
  if (!Array.isArray(rows) || !rows.length || rows.some((row) => row?.packet !== form.packet)) {
    say(`${file.name} is not a download from this packet. Choose ${form.download}.`);
    return;
  }
  for (const text of form.texts) {
    const row = rows.find((row) => row.item === text.item) ?? {};
    const given = answersOf(text);
    const gaps = [...text.asked, "note"].filter((id) => !given[id] && typeof row[id] === "string");
    change(text, Object.fromEntries(gaps.map((id) => [id, row[id]])));
  }
  show(Math.max(0, form.texts.indexOf(unfinished()[0])));
  say(`Loaded ${file.name}. Answers already given in this browser were kept.`);
}

const commands = new Map(Object.entries({
  ARROWUP: () => step(-1),
  ARROWDOWN: () => step(1),
  ARROWLEFT: () => show(position - 1),
  ARROWRIGHT: () => show(position + 1),
  ENTER: next,
  BACKSPACE: clear,
  X: skipText,
  C: () => byId("note").focus(),
  G: () => byId("guidelines").showModal(),
  D: download,
}));

// On a French or Russian keyboard, the key's place says what its character does not.
function nameOf(event) {
  const place = /^(?:Digit|Key)(.)$/.exec(event.code)?.[1];
  return /^[a-z0-9]+$/i.test(event.key) ? event.key.toUpperCase() : place;
}

document.addEventListener("keydown", (event) => {
  const key = nameOf(event);
  if (!key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (byId("guidelines").open) {
    if (key === "G" && !event.repeat) byId("guidelines").close();
    return;
  }
  if (event.target === byId("note")) {
    if (key === "ESCAPE") focusOn(current);
    return;
  }
  if (key === "ENTER" && event.target.matches("button")) return;
  const choice = current && choicesOf(current).find((button) => button.dataset.key === key);
  if (!choice && !commands.has(key)) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("ARROW")) return; // a held key must not answer a whole text
  if (choice) choice.click();
  else commands.get(key)();
});

for (const [id, question] of questions) {
  question.onclick = (event) => {
    const choice = event.target.closest("button");
    if (choice) answer(id, choice.dataset.value);
    else focusOn(id);
  };
}
form.texts.forEach((_, index) => {
  const button = byId("overview").appendChild(document.createElement("button"));
  button.textContent = index + 1;
  button.tabIndex = -1;
  button.onclick = () => show(index);
});
byId("previous").onclick = commands.get("ARROWLEFT");
byId("next").onclick = next;
byId("skip-text").onclick = skipText;
byId("download").onclick = download;
byId("show-guidelines").onclick = commands.get("G");
byId("guidelines").onclose = () => focusOn(current);
byId("note").oninput = (event) => change(form.texts[position], { note: event.target.value });
byId("load").onclick = () => byId("file").click();
byId("file").onchange = (event) => load(event.target.files[0]).then(() => (event.target.value = ""));
// Another tab may hold this packet too. Other packets must not redraw this one.
window.onstorage = (event) => (event.key ?? form.packet).includes(form.packet) && draw();
window.onbeforeunload = (event) => {
  if (unsaved.size) event.preventDefault();
};

const lastPosition = recall("position");
show(lastPosition ?? 0);
if (lastPosition === null) byId("guidelines").showModal();
