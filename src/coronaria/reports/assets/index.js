// Sorts, filters and pages the index. Only one page of rows is ever in the document.
{
  const [table, search, status, count, previous, next] = ["scans", "search", "status", "count", "previous", "next"].map(
    (id) => document.getElementById(id),
  );
  const pageSize = Number(table.dataset.page);
  const headings = [...table.tHead.rows[0].cells];
  const compare = new Intl.Collator("en", { numeric: true }).compare;
  const rows = [...table.tBodies[0].rows].map((element, rank) => ({ element, rank }));
  let first = 0;

  const textOf = (row) => (row.text ??= [...row.element.cells].map((cell) => cell.textContent).join(" ").toLowerCase());

  const keyOf = (row, column) => {
    const cell = row.element.cells[column];
    return column === 0 ? row.rank : "key" in cell.dataset ? -cell.dataset.key : cell.textContent;
  };

  const show = (from = 0) => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const kept = rows.filter(
      (row) => [row.element.dataset.status, ""].includes(status.value) && words.every((word) => textOf(row).includes(word)),
    );
    const page = kept.slice((first = from), first + pageSize).map((row) => row.element);
    for (const element of page) element.hidden = false;
    table.tBodies[0].replaceChildren(...page);
    count.textContent = page.length ? `${first + 1} to ${first + page.length} of ${kept.length}` : "No scan matches";
    previous.disabled = first === 0;
    next.disabled = first + pageSize >= kept.length;
  };

  const sortBy = (heading, column) => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const each of headings) each.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    for (const row of rows) row.key = keyOf(row, column);
    rows.sort((a, b) => sign * (typeof a.key === "number" ? a.key - b.key : compare(a.key, b.key)) || a.rank - b.rank);
    show();
  };

  headings.forEach((heading, column) => (heading.onclick = () => sortBy(heading, column)));
  search.oninput = status.onchange = () => show();
  previous.onclick = () => show(first - pageSize);
  next.onclick = () => show(first + pageSize);
  show();
}
