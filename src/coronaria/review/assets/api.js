// Talking to the server, and small tools for the page.

const byId = (id) => document.getElementById(id);
const STALE = 409;
const MOVED = 410;

/** Text is only ever set as text. */
function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Returns the answer, or throws an error with the server's message and status. */
async function api(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}${location.search}`, options).catch(() => {
    throw new Error("the server does not answer; start `coronaria review` again");
  });
  const answer = await response.json().catch(() => ({ message: "the server failed; see its terminal" }));
  if (!response.ok) throw Object.assign(new Error(answer.message), { status: response.status });
  return answer;
}
