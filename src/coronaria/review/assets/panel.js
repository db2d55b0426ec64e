// The words around the picture: conclusion, findings, record and messages.

const TOAST_MS = 5000;
const TABLES_POLL_MS = 700;

function toast(text, hasFailed = false) {
  const box = Object.assign(byId("toast"), { textContent: capitalised(text), hidden: false, className: hasFailed ? "failed" : "" });
  clearTimeout(box.timer);
  box.timer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

function hint(text) {
  Object.assign(byId("hint"), { textContent: text, hidden: !text });
}

function saying(text, hasFailed = false) {
  clearTimeout(saying.timer);
  Object.assign(byId("saved"), { textContent: text, className: hasFailed ? "failed" : "" });
  return (saying.turn = {});
}

/** An edit is on disk by now. The tables follow in the background. */
function saySaved() {
  const turn = saying("Saved · updating tables");
  const look = async () => {
    const tables = await api("tables").catch(() => null);
    if (!tables || turn !== saying.turn) return;
    if (tables.fault) saying(`Saved, but not yet in every report and table: ${tables.fault}`, true);
    else if (tables.is_behind) saying.timer = setTimeout(look, TABLES_POLL_MS);
    else saying("Saved · tables up to date");
  };
  saying.timer = setTimeout(look, TABLES_POLL_MS);
}

function drawScreen(screen) {
  byId("title").textContent = screen?.title ?? "";
  byId("subtitle").textContent = byId("subtitle").title = screen?.subtitle ?? "";
  byId("statements").innerHTML = screen?.statements ?? "";
  byId("doubts").replaceChildren(...(screen?.doubts ?? []).map((doubt) => element("li", {}, capitalised(doubt))));
  byId("outdated").hidden = !screen?.is_outdated;
  byId("undo").disabled = !screen?.review;
  byId("accept").disabled = !screen;
  byId("accept").firstChild.textContent = screen?.review?.state === "accepted" ? "Accepted · next" : "Accept and next";
  const lines = (screen?.history ?? []).map(({ time, text, stands }) => {
    const when = new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    return element("li", { className: stands ? "" : "undone" }, element("time", {}, when), element("span", {}, text));
  });
  byId("history").replaceChildren(...lines.reverse());
}

function findingCard(finding, { isSelected, isSeen, onSelect, onConfirm }) {
  const [kind, badge] = finding.is_confirmed ? ["confirmed", "confirmed"] : isSeen ? ["", "automatic"] : ["unseen", "not viewed"];
  const isPossibleOcclusion = !finding.extent && !finding.is_confirmed;
  return element(
    "li",
    { ariaCurrent: isSelected, onclick: (event) => (event.target.matches("button") ? onConfirm() : onSelect()) },
    element(
      "div",
      {},
      element("span", { className: "label" }, finding.label),
      element("b", {}, finding.figure),
      element("span", { className: `badge ${kind}` }, badge),
    ),
    element("div", {}, capitalised(finding.place)),
    finding.details && element("small", {}, finding.details),
    finding.remarks && element("small", { className: finding.is_doubted ? "doubt" : "" }, finding.remarks),
    isPossibleOcclusion && element("button", {}, "Confirm occlusion"),
  );
}
