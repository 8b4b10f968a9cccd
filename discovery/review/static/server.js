// The two requests. The token is in this module's own address, so they have it too.

/** The server is gone (status 0), is another one (403), or will not do it (409, 422). */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isAnswer() {
    return this.status !== 0 && this.status !== 403;
  }
}

async function ask(path, options) {
  let response, body;
  try {
    response = await fetch(new URL(`../${path}`, import.meta.url), options);
    body = await response.text();
  } catch {
    throw new Refusal(0, "The review has stopped. Run “discovery review” again.");
  }
  if (response.ok) return body ? JSON.parse(body) : null;
  const messages = {
    403: "The review has been started again. Go on at the address that it printed.",
    500: "Something went wrong. The terminal tells more.",
  };
  throw new Refusal(response.status, messages[response.status] ?? JSON.parse(body).error);
}

/** The view at an address; null if nothing has changed since the one stamped `seen`. */
export const fetchView = (address, seen) => ask(`view?${address}&seen=${seen}`);

export const send = ({ action, version, key }) =>
  ask("act", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ action, version, key }) });
