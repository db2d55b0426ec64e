// Starts the app and binds its keys.

function bind(session) {
  const { editor, viewer, worklist } = session;
  const undo = () => session.screen?.review && session.act({ kind: "Undo" });
  const move = (direction) => session.open(worklist.following(direction)[0]?.id ?? session.id);
  const keys = {
    Enter: () => (editor.tool ? editor.take(editor.tool) : session.accept()),
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Escape: () => editor.hold(null),
    z: undo,
    n: () => session.selectNext(),
    "[": () => editor.resize(1 / 1.5),
    "]": () => editor.resize(1.5),
    "/": () => byId("filter").focus(),
    "?": () => byId("keys").showModal(),
  };

  addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.target === byId("filter") && ["Enter", "Escape"].includes(key)) return event.target.blur();
    if (event.target.closest("dialog, form, [type=search]")) return;
    // A control that was reached with Tab keeps its own keys.
    if (event.target.matches("button, summary") && ["Enter", " "].includes(key)) return;
    // Shortcuts stay the browser's, except Ctrl+Z and the brackets that many keyboards type with AltGr.
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (isModified && !(event.altKey ? ["[", "]"] : ["z"]).includes(key)) return;
    if (session.screen && viewer.key(event)) return;
    const tool = editor.tools?.find((each) => each.key === key);
    if (!tool && !keys[key]) return;
    event.preventDefault();
    // A key held down must not accept scan after scan unseen.
    if (event.repeat && !key.startsWith("Arrow")) return;
    if (tool) editor.take(tool);
    else keys[key]();
  });

  // After a click, Enter and Space go back to meaning accept and play.
  addEventListener("click", (event) => event.detail && event.target.closest(".app button, summary")?.blur());

  byId("accept").onclick = () => session.accept();
  byId("undo").onclick = undo;
  byId("notes").onclick = ({ target }) => (target.ariaPressed = byId("statements").classList.toggle("whole"));
  byId("help").onclick = keys["?"];
  byId("measureAgain").onclick = () => session.act({ kind: "MeasureAgain" });
  byId("trouble").onsubmit = (event) => {
    event.preventDefault();
    const { id } = session;
    document.activeElement.blur();
    session.open(id, () => api(`cases/${id}/source`, { path: event.target.elements.path.value }));
  };
}

api("worklist").then(
  (list) => {
    byId("reader").textContent = list.reader;
    const session = new Session(list);
    bind(session);
    const asked = () => list.items.find((item) => `#${item.id}` === location.hash)?.id;
    addEventListener("hashchange", () => asked() && session.open(asked()));
    session.open(asked() ?? session.worklist.nextUnread() ?? list.items[0].id);
  },
  (error) => toast(error.message, true),
);
