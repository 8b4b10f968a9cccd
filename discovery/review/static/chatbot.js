// The box for a chatbot's prompt and answer: see templates/review/chatbot.html.

let shown; // the prompt that is on the page

/** Bring the box into sight when it has a new prompt. */
export function showChatbot() {
  const prompt = document.querySelector("#prompt")?.value;
  if (prompt && prompt !== shown) {
    document.querySelector("#copy").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = prompt;
}

document.addEventListener("click", async ({ target }) => {
  if (target.id !== "copy") return;
  const [prompt, status] = ["#prompt", "#copied"].map((place) => document.querySelector(place));
  try {
    await navigator.clipboard.writeText(prompt.value);
    status.textContent = "Copied";
  } catch {
    prompt.select();
    status.textContent = "The browser did not allow that. Press Ctrl-C or ⌘C now.";
  }
});
