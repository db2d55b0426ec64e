// The list of scans, in the server's order: doubtful ones first.

const MODALITY_NAMES = { angio: "XA", oct: "OCT", ct: "CT" };

class Worklist {
  constructor(items, onChoose) {
    this.rows = new Map(items.map((item) => [item.id, { item, row: element("li", { onclick: () => onChoose(item.id) }) }]));
    for (const item of items) this.draw(item);
    const list = new DocumentFragment();
    for (const { row } of this.rows.values()) list.append(row);
    byId("worklist").replaceChildren(list);
    byId("filter").oninput = ({ target }) => this.filter(target.value.toLowerCase());
    this.count();
  }

  draw(item) {
    const entry = Object.assign(this.rows.get(item.id), { item });
    const summary = `${MODALITY_NAMES[item.modality]} · ${item.finding}`;
    Object.assign(entry.row, { className: item.state ?? (item.doubt ? "doubtful" : ""), title: `${item.name}\n${item.doubt}` });
    entry.row.replaceChildren(element("span", {}, item.name), element("small", {}, summary));
  }

  update(item) {
    this.draw(item);
    this.count();
  }

  count() {
    const done = [...this.rows.values()].filter(({ item }) => item.state === "accepted").length;
    Object.assign(byId("progress"), { max: this.rows.size, value: done });
    byId("done").textContent = `${done} of ${this.rows.size} accepted`;
  }

  filter(text) {
    for (const { item, row } of this.rows.values()) {
      row.hidden = !`${row.textContent} ${item.id} ${item.doubt} ${item.state}`.toLowerCase().includes(text);
    }
  }

  select(id) {
    if (this.current) this.rows.get(this.current).row.ariaCurrent = null;
    const { row } = this.rows.get((this.current = id));
    row.ariaCurrent = "true";
    row.scrollIntoView({ block: "nearest" });
  }

  /** Returns the listed scans that follow the current one in a direction, going round the end. */
  following(direction) {
    const all = [...this.rows.values()];
    if (direction < 0) all.reverse();
    const at = all.findIndex(({ item }) => item.id === this.current);
    return [...all.slice(at + 1), ...all.slice(0, Math.max(at, 0))].filter(({ row }) => !row.hidden).map(({ item }) => item);
  }

  nextUnread() {
    return this.following(1).find((item) => item.state !== "accepted")?.id;
  }
}
