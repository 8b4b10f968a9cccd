"use strict";

const byId = (id) => document.getElementById(id);
const form = JSON.parse(byId("form").textContent);
// The page has a part for each target, with its own packet id, guidelines and questions.
const isJoint = form.parts.length > 1;
form.parts.forEach((part, number) => {
  const questions = document.querySelectorAll(`.question[data-part="${number}"]`);
  part.questions = new Map([...questions].map((question) => [question.dataset.id, question]));
  part.texts = form.texts.filter((text) => text.part === number);
});
const partOf = (text = form.texts[position]) => form.parts[text.part];
const choicesOf = (id, text) => [...partOf(text).questions.get(id).querySelectorAll("[data-value]")];
const SECONDS = "seconds spent";
const CHANGED = "changed at"; // earlier pages kept one time for a whole text, under this name
const timeKey = (id) => `${id} ${CHANGED}`;

// Each text has a key of its own, so that two open tabs cannot overwrite each other's work.
// Workers do not see each other's work on a shared computer. If the link does not name the worker,
// each opening of it is a new visit, whose name stays in the address for a reload.
const parameters = new URLSearchParams(location.search);
const linked = (parameters.get("PROLIFIC_PID") ?? parameters.get("workerId"))?.match(/^\w+$/)?.[0];
const isNewVisit = form.crowd && !linked && !/^#visit-\d+$/.test(location.hash);
if (isNewVisit) history.replaceState(null, "", `#visit-${crypto.getRandomValues(new Uint32Array(1))}`);
const owner = linked ?? (form.crowd ? location.hash : "");
const UNFINISHED = "unfinished visit"; // shared by all visits
const keyOf = (name, { packet }) => `dimension-discovery/${packet}/${owner && name !== UNFINISHED ? `${owner}/` : ""}${name}`;
const unsaved = new Map();

// What belongs to one part is kept under its own id, so that any page with that part finds it.
function recall(name, part = form) {
  const key = keyOf(name, part);
  try {
    return JSON.parse(unsaved.get(key) ?? localStorage.getItem(key));
  } catch {
    return null;
  }
}

function remember(name, value, part = form) {
  const key = keyOf(name, part);
  try {
    localStorage.setItem(key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, JSON.stringify(value));
    byId("unsaved").hidden = false;
  }
}

// No prototype, so that a question may be called `constructor`.
const answersOf = (text) => Object.assign(Object.create(null), recall(text.item, partOf(text)));
const secondsOf = (text) => recall(`seconds/${text.item}`, partOf(text)) ?? 0;
const keepSeconds = (text, seconds) => remember(`seconds/${text.item}`, seconds, partOf(text));
const timeOf = (cells, id) => Date.parse(cells[timeKey(id)] ?? (typeof cells[id] === "string" ? cells[CHANGED] : "")) || 0;
const openQuestions = (text, given = answersOf(text)) => text.asked.filter((id) => !given[id]);
const unfinished = () => form.texts.filter((text) => openQuestions(text).length);

let position = 0;
let current = null; // the question that the keys answer; none once the last one is answered
let byPointer = false; // then the page must not scroll, or a second tap would land on something else
let shownSince = null; // none while the text is out of sight

// Time has a key of its own, so that an idle tab never writes answers.
function clock() {
  const text = form.texts[position];
  if (shownSince !== null) keepSeconds(text, secondsOf(text) + (performance.now() - shownSince) / 1000);
  shownSince = document.hidden || byId("guidelines").open ? null : performance.now();
}

function draw() {
  const text = form.texts[position];
  const given = answersOf(text);
  const left = unfinished().length;
  for (const element of document.querySelectorAll("[data-part]")) element.hidden = Number(element.dataset.part) !== text.part;
  for (const [id, question] of partOf().questions) {
    question.hidden = !text.asked.includes(id);
    question.classList.toggle("current", id === current);
    question.classList.toggle("answered", Boolean(given[id]));
    for (const choice of choicesOf(id)) {
      choice.setAttribute("aria-pressed", choice.dataset.value === given[id]);
    }
  }
  byId("overview").querySelectorAll("button").forEach((button, index) => {
    const other = form.texts[index];
    const open = openQuestions(other).length;
    const state = open === 0 ? "done" : open < other.asked.length ? "begun" : "open";
    button.className = state;
    button.setAttribute("aria-label", `${isJoint ? `${partOf(other).target}: ` : ""}Text ${button.textContent}, ${state}`);
    button.setAttribute("aria-current", index === position);
  });
  byId("note").value = given.note ?? "";
  byId("done").textContent = `${form.texts.length - left} of ${form.texts.length} done`;
  byId("progress").value = form.texts.length - left;
  byId("previous").disabled = position === 0;
  byId("forward").disabled = position === form.texts.length - 1;
  byId("next").classList.toggle("ready", left > 0 && !openQuestions(text).length);
  byId("download").classList.toggle("ready", left === 0);
  if (form.crowd) byId("hand-in").hidden = left > 0;
  const last = form.crowd ? "Press Finish to hand in your work." : "Download your answers, and send that file back.";
  byId("next").lastChild.textContent = left ? " Next to do" : " Finish";
  say(left ? "" : `All done, thank you. ${last}`);
}

function drawOpinions(text) {
  const table = document.createElement("table");
  const addCell = (row, tag, content) =>
    row.appendChild(Object.assign(document.createElement(tag), { textContent: content, dir: "auto" }));
  const { names } = partOf(text);
  const ids = names.map(([id]) => id);
  const head = table.createTHead().insertRow();
  for (const name of ["Annotator", ...names.map(([, name]) => name)]) addCell(head, "th", name);
  const body = table.createTBody();
  for (const { annotator, answers, note } of text.opinions) {
    const row = body.insertRow();
    addCell(row, "td", annotator);
    for (const id of ids) {
      addCell(row, "td", Object.hasOwn(answers, id) ? answers[id] : "").classList.toggle("split", text.asked.includes(id));
    }
    if (note) addCell(body.insertRow(), "td", `Note from ${annotator}: ${note}`).colSpan = ids.length + 1;
  }
  byId("opinions").replaceChildren(table);
}

function drawCue() {
  const box = byId("text");
  byId("more").hidden = box.scrollHeight <= box.clientHeight + 1;
  byId("more").style.visibility = box.scrollTop + box.clientHeight + 2 < box.scrollHeight ? "" : "hidden";
}

function fitSteps() {
  for (const steps of document.querySelectorAll(".steps")) {
    steps.classList.remove("stacked");
    steps.classList.toggle("stacked", steps.scrollWidth > steps.clientWidth + 1);
  }
}

function say(message) {
  byId("message").textContent = message;
}

function focusOn(id, preventScroll = byPointer) {
  current = id ?? null;
  draw();
  if (current) partOf().questions.get(current).focus({ preventScroll });
  else document.activeElement.blur();
}

function show(index) {
  clock();
  position = Math.max(0, Math.min(form.texts.length - 1, index));
  remember("position", position);
  const text = form.texts[position];
  const { target, texts } = partOf();
  const which = isJoint ? `Target ${text.part + 1} of ${form.parts.length} · ` : "";
  byId("target").textContent = target;
  byId("position").textContent = `${which}Text ${texts.indexOf(text) + 1} of ${texts.length}`;
  if (byId("context")) {
    byId("context").hidden = !text.context;
    Object.assign(byId("context-text"), { textContent: text.context, dir: text.contextDirection, scrollTop: 0 });
  }
  byId("text").textContent = text.text;
  byId("text").dir = text.direction;
  byId("text").scrollTop = 0;
  drawCue();
  if (byId("opinions")) drawOpinions(text);
  window.scrollTo(0, 0);
  focusOn(openQuestions(text)[0], true);
  fitSteps();
  if (!recall("warned", partOf())) showGuidelines();
}

// A change is always later than what it replaces, even if this computer's clock is behind.
function change(text, changes) {
  const given = answersOf(text);
  for (const [id, value] of Object.entries(changes)) {
    if (!value && !given[id]) continue; // there is nothing to clear
    given[timeKey(id)] = new Date(Math.max(Date.now(), timeOf(given, id) + 1)).toISOString();
    given[id] = value;
  }
  remember(text.item, given, partOf(text));
  if (form.crowd && !linked) remember(UNFINISHED, owner);
  if (form.crowd) byId("earlier-visit").hidden = true;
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
    focusOn(open[0], false);
    say("This text has open questions. Answer or skip them, or go forward and come back later.");
    return;
  }
  const indexes = unfinished().map((text) => form.texts.indexOf(text));
  if (indexes.length) show(indexes.find((index) => index > position) ?? indexes[0]);
  else if (form.crowd) {
    byId("hand-in").scrollIntoView({ block: "nearest" });
    byId("worker").focus({ preventScroll: true });
  } else byId("download").focus();
}

function skipText() {
  const text = form.texts[position];
  change(text, Object.fromEntries(openQuestions(text).map((id) => [id, "skip"])));
  draw();
  next();
}

// Null is a question that was never answered here, and "" one that was cleared.
function download() {
  const worker = form.crowd ? byId("worker").value.trim() : null;
  if (worker === "") {
    byId("worker").focus();
    say(unfinished().length ? "You can download once every text is done." : "Enter your ID first.");
    return;
  }
  clock();
  const rows = form.texts.map((text) => {
    const given = answersOf(text);
    const { packet, target, questions } = partOf(text);
    const ids = [...questions.keys(), "note"];
    const cells = ids.map((id) => [id, given[id] ?? null]);
    for (const id of ids.filter((id) => timeOf(given, id))) cells.push([timeKey(id), new Date(timeOf(given, id))]);
    const seconds = Math.round(10 * secondsOf(text)) / 10;
    const who = worker ? { annotator: worker } : {};
    return { packet, ...(isJoint && { target }), item: text.item, ...who, ...Object.fromEntries(cells), [SECONDS]: seconds };
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(rows, null, 1)], { type: "application/json" }));
  link.download = worker ? `${worker}-${form.download}` : form.download;
  link.click();
  const left = unfinished().length;
  const last = form.crowd ? "Upload that file." : "Send that file back.";
  say(`Downloaded ${link.download}. ${left ? `Texts still to finish: ${left}.` : last}`);
  if (form.crowd && !left) {
    [byId("code").hidden, byId("no-code").hidden] = [false, true];
    byId("hand-in").scrollIntoView({ block: "nearest" });
    if (recall(UNFINISHED) === owner) remember(UNFINISHED, null);
  }
}

// Where the file and this browser differ on an answer or a note, whichever changed it later holds.
async function load(file) {
  const rows = await file.text().then(JSON.parse).catch(() => null);
  const isOurs = (row) => form.parts.some((part) => part.packet === row?.packet);
  if (!Array.isArray(rows) || !rows.some(isOurs)) {
    say(`${file.name} is not a download from this packet. Choose ${form.download}.`);
    return;
  }
  let replaced = 0;
  let kept = 0;
  for (const text of form.texts) {
    const row = rows.find((row) => row?.packet === partOf(text).packet && row.item === text.item) ?? {};
    const given = answersOf(text);
    const isAnswer = (id) => id === "note" || !row[id] || choicesOf(id, text).some((c) => c.dataset.value === row[id]);
    const theirs = [...text.asked, "note"].filter((id) => typeof row[id] === "string" && isAnswer(id));
    for (const id of theirs) {
      const isLater = timeOf(row, id) >= timeOf(given, id);
      if (id in given && given[id] !== row[id]) isLater ? replaced++ : kept++;
      if (isLater) Object.assign(given, { [id]: row[id], [timeKey(id)]: new Date(timeOf(row, id)).toISOString() });
    }
    remember(text.item, given, partOf(text));
    if (theirs.length) remember("warned", true, partOf(text));
    keepSeconds(text, Math.max(secondsOf(text), Number(row[SECONDS]) || 0));
  }
  show(Math.max(0, form.texts.indexOf(unfinished()[0])));
  say(`Loaded ${file.name}. Where the two differed, the later holds: ${replaced} from the file, ${kept} from this browser.`);
}

function showGuidelines() {
  byId("guidelines").showModal();
  if (isJoint) byId("guidelines").scrollTop = 0;
  clock();
}

function scrollText(pages) {
  const box = byId("more").hidden ? document.documentElement : byId("text");
  box.scrollBy(0, pages * 0.8 * box.clientHeight);
}

const commands = new Map(Object.entries({
  ARROWUP: () => step(-1),
  ARROWDOWN: () => step(1),
  ARROWLEFT: () => show(position - 1),
  ARROWRIGHT: () => show(position + 1),
  PAGEUP: () => scrollText(-1),
  PAGEDOWN: () => scrollText(1),
  ENTER: next,
  BACKSPACE: clear,
  X: skipText,
  C: () => byId("note").focus(),
  G: showGuidelines,
  D: download,
}));

// On a French or Russian keyboard, the key's place says what its character does not.
function nameOf(event) {
  const place = /^(?:Digit|Key)(.)$/.exec(event.code)?.[1];
  return /^[a-z0-9]+$/i.test(event.key) ? event.key.toUpperCase() : place;
}

document.addEventListener("keydown", (event) => {
  const key = nameOf(event);
  byPointer = false;
  if (!key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (byId("guidelines").open) {
    if (key === "G" && !event.repeat) byId("guidelines").close();
    return;
  }
  if (event.target === byId("note")) {
    if (key === "ESCAPE") focusOn(current);
    return;
  }
  if (event.target.matches("input") || (key === "ENTER" && event.target.matches("button, a"))) return;
  if (event.target === byId("text") && /^ARROW(UP|DOWN)/.test(key)) return;
  if (event.target === byId("context-text") && /^(ARROW|PAGE)(UP|DOWN)/.test(key)) return;
  const choice = current && choicesOf(current).find((button) => button.dataset.key === key);
  if (!choice && !commands.has(key)) return;
  event.preventDefault();
  if (event.repeat && !/^(ARROW|PAGE)/.test(key)) return; // a held key must not answer a whole text
  if (choice) choice.click();
  else commands.get(key)();
});

// The second tap of a double tap would land on whatever the first has brought to that spot.
let lastTap = { timeStamp: -Infinity };
function dropSecondTap(event) {
  if (!event.detail) return; // a key made it
  const isNear = Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) < 20;
  if (isNear && event.timeStamp - lastTap.timeStamp < 500) {
    event.stopPropagation();
    event.preventDefault();
  } else if (event.type === "click" && event.target.closest("button")) {
    lastTap = event;
  }
}
for (const type of ["mousedown", "click"]) document.addEventListener(type, dropSecondTap, true);

// The keys answer the question that has the focus, and none once Tab has left the questions.
document.addEventListener("focusin", (event) => {
  const id = event.target.closest?.(".question")?.dataset.id ?? null;
  const isAside = byId("guidelines").open || event.target === byId("note") || (byPointer && !id);
  if (isAside || id === current) return;
  current = id;
  for (const [other, question] of partOf().questions) question.classList.toggle("current", other === id);
});
document.addEventListener("pointerdown", () => (byPointer = true));

for (const [id, question] of form.parts.flatMap((part) => [...part.questions])) {
  question.onclick = (event) => {
    const button = event.target.closest("button");
    if (button?.dataset.value) return answer(id, button.dataset.value);
    if (button) change(form.texts[position], { [id]: "" });
    focusOn(id);
  };
}
for (const { target, texts } of form.parts) {
  const add = (tag, properties) => byId("overview").append(Object.assign(document.createElement(tag), properties));
  if (isJoint) add("bdi", { className: "target", textContent: target });
  texts.forEach((text, index) => add("button", { textContent: index + 1, tabIndex: -1, onclick: () => show(form.texts.indexOf(text)) }));
}
byId("previous").onclick = commands.get("ARROWLEFT");
byId("forward").onclick = commands.get("ARROWRIGHT");
byId("next").onclick = next;
byId("skip-text").onclick = skipText;
byId("download").onclick = download;
byId("show-guidelines").onclick = commands.get("G");
byId("guidelines").onclose = () => {
  remember("warned", true, partOf());
  clock();
  focusOn(current, true);
};
byId("text").onscroll = window.onresize = drawCue;
window.addEventListener("resize", fitSteps);
document.onvisibilitychange = window.onpagehide = clock;
if (form.crowd) {
  byId("worker").value = recall("worker") ?? linked ?? "";
  byId("worker").oninput = (event) => remember("worker", event.target.value);
  byId("hand-in-download").onclick = download;
  const earlier = isNewVisit && recall(UNFINISHED);
  byId("earlier-visit").hidden = !earlier;
  byId("resume").onclick = () => (location.hash = earlier);
  window.onhashchange = () => linked || location.reload();
}
byId("note").oninput = (event) => change(form.texts[position], { note: event.target.value });
byId("load").onclick = () => byId("file").click();
byId("file").onchange = (event) => load(event.target.files[0]).then(() => (event.target.value = ""));
// Another tab may hold this packet too. Other packets must not redraw this one.
window.onstorage = (event) => form.parts.some(({ packet }) => (event.key ?? packet).includes(packet)) && draw();
window.onbeforeunload = (event) => {
  if (unsaved.size) event.preventDefault();
};

show(recall("position") ?? 0);
