// The list of scans, in the server's order: doubtful ones first. Only the rows in view are in the document.

const MODALITY_NAMES = { angio: "XA", oct: "OCT", ct: "CT" };
const ROW_HEIGHT = 48;

class Worklist {
  constructor(items, onChoose) {
    this.items = new Map(items.map((item) => [item.id, item]));
    this.list = byId("worklist");
    this.pane = this.list.parentElement;
    this.list.onclick = ({ target }) => target.closest("li") && onChoose(target.closest("li").dataset.id);
    this.pane.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.pane);
    byId("filter").oninput = ({ target }) => this.filter(target.value.toLowerCase());
    this.filter("");
    this.count();
  }

  filter(text) {
    const words = (item) => `${item.name} ${this.summary(item)} ${item.id} ${item.doubt} ${item.state ?? "unread"}`;
    this.listed = [...this.items.values()].filter((item) => !text || words(item).toLowerCase().includes(text));
    this.draw();
  }

  summary(item) {
    return [item.subject, MODALITY_NAMES[item.modality], item.finding].filter(Boolean).join(" · ");
  }

  draw() {
    this.list.style.height = `${this.listed.length * ROW_HEIGHT}px`;
    const first = Math.min(Math.floor(this.pane.scrollTop / ROW_HEIGHT), this.listed.length);
    const inView = this.listed.slice(first, first + Math.ceil(this.pane.clientHeight / ROW_HEIGHT) + 1);
    this.list.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.list.replaceChildren(...inView.map((item) => this.row(item)));
  }

  row(item) {
    const row = element(
      "li",
      { className: item.state ?? (item.doubt ? "doubtful" : ""), title: `${item.name}\n${item.doubt}`, ariaCurrent: item.id === this.current },
      element("span", { className: "path" }, element("bdi", {}, item.name)),
      element("small", {}, this.summary(item)),
    );
    row.dataset.id = item.id;
    row.style.height = `${ROW_HEIGHT}px`;
    return row;
  }

  update(item) {
    Object.assign(this.items.get(item.id), item);
    this.draw();
    this.count();
  }

  count() {
    const done = [...this.items.values()].filter((item) => item.state === "accepted").length;
    Object.assign(byId("progress"), { max: this.items.size, value: done });
    byId("done").textContent = `${done} of ${this.items.size} accepted`;
  }

  select(id) {
    this.current = id;
    const top = this.listed.indexOf(this.items.get(id)) * ROW_HEIGHT;
    if (top >= 0) this.pane.scrollTop = Math.min(top, Math.max(this.pane.scrollTop, top + 2 * ROW_HEIGHT - this.pane.clientHeight));
    this.draw();
  }

  /** Returns the listed scans that follow the current one in a direction, going round the end. */
  following(direction) {
    const all = direction < 0 ? [...this.listed].reverse() : this.listed;
    const at = all.indexOf(this.items.get(this.current));
    return [...all.slice(at + 1), ...all.slice(0, Math.max(at, 0))];
  }

  nextUnread() {
    return this.following(1).find((item) => item.state !== "accepted")?.id;
  }
}
