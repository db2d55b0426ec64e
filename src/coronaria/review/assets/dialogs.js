// Asking the reader for one value. Each resolves to null when the reader cancels.

function ask(question, field) {
  const dialog = byId("question");
  dialog.querySelector("label").replaceChildren(element("span", {}, question), field);
  dialog.querySelector("[type=button]").onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  field.select?.();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? field.value : null)));
}

async function askNumber(question, limits) {
  const answer = await ask(question, element("input", { type: "number", step: "any", required: true, ...limits }));
  return answer === null ? null : Number(answer);
}

/** Typing a segment's number picks it. */
function askName(segments) {
  const options = segments.map(([name, words]) => new Option(/^\d/.test(name) ? `${name}  ${words.replace(/ \(.*/, "")}` : name, name));
  const onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.target.form.querySelector("button").click();
  };
  return ask("Segment", element("select", { size: 12, required: true, onkeydown }, ...options));
}
