// Sorting for every table, and search for the lists. Both go by the text that is shown.
const MORE_ROWS = 50;
const MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec";
const DATE = /^(?:(\d+) )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) (\d{4})(?: (\d\d):(\d\d))?$/;
const NUMBER = /([<>]?)(-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?)/;
// Unicode does not take these letters apart into a plain one and an accent.
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;

const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/./g, (c) => PLAIN[c] ?? c);
const terms = (text) => plain(text).split(/\s+/).filter((term) => term && term !== "/");

// A number for a date or a figure, null for an empty cell, and otherwise its text.
function sortKey(cell) {
  const text = (cell.querySelector("li") ?? cell).textContent.trim();
  const [, day = 1, month, year, hour = 0, minute = 0] = text.match(DATE) ?? [];
  if (year) return Date.UTC(year, MONTHS.indexOf(month) / 3, day, hour, minute);
  const [, beyond, digits] = (cell.matches(".figure") && text.match(NUMBER)) || [];
  if (digits) return Number(digits.replaceAll(",", "")) + { "<": -1e-9, ">": 1e-9, "": 0 }[beyond];
  return text === "" || text === "–" ? null : text;
}

// Empty cells come last either way, and ties keep the table's own order.
function sorted(rows, column, direction) {
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : alphabetical(a, b));
  return rows
    .map((row) => [sortKey(row.cells[column]), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : direction * compare(a, b)))
    .map(([, row]) => row);
}

// What a search reads of a row. Its ids are its links, or in a list without any, its cells of text.
function searchable(row) {
  const links = all("a", row);
  const names = links.length ? links : all("td:not(.figure)", row);
  const ids = names.map((name) => terms(name.title || name.textContent).join(" "));
  const shown = all("td:not(:has(li)), li", row).map((part) => plain(part.textContent));
  return { ids, text: [...ids, ...shown].join(" ") };
}

// The rows that hold every term. First come those whose ids together are the query, and then those of which one is.
function matching(rows, query) {
  const wanted = terms(query);
  const exact = wanted.join(" ");
  const place = ({ found: { ids } }) => (ids.join(" ") === exact ? -1 : [...ids, exact].indexOf(exact));
  return rows
    .filter((row) => wanted.every((term) => (row.found ??= searchable(row)).text.includes(term)))
    .sort((a, b) => place(a) - place(b));
}

class Table {
  constructor(card) {
    this.card = card;
    this.rows = all("tbody tr", card);
    this.headings = all("th", card);
    [this.input, this.more] = ["input", ".more"].map((part) => card.querySelector(part));
    this.input?.addEventListener("input", () => this.set({ find: this.input.value, rows: "" }));
    this.more?.addEventListener("click", () => this.set({ rows: this.limit + MORE_ROWS }));
    this.headings.forEach((heading, column) => {
      const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
      button.addEventListener("click", () => this.set({ sort: (this.sort === column + 1 ? -1 : 1) * (column + 1) }));
      heading.replaceChildren(button);
    });
  }

  get(name) {
    return state().get(`${this.card.dataset.table}.${name}`) ?? "";
  }

  set(settings) {
    change(Object.fromEntries(Object.entries(settings).map(([name, to]) => [`${this.card.dataset.table}.${name}`, to])));
  }

  // The column's number from 1, negative for a descending order.
  get sort() {
    return Number(this.get("sort"));
  }

  get limit() {
    return this.input ? Number(this.get("rows")) || Number(this.card.dataset.firstRows) : Infinity;
  }

  // Replaces the rows, given the texts of each column.
  fill(columns) {
    this.rows = columns[0].map((_, at) => {
      const row = document.createElement("tr");
      this.headings.forEach(({ className }, column) =>
        Object.assign(row.insertCell(), { className, textContent: columns[column][at] }),
      );
      return row;
    });
    this.shown = undefined;
    this.show();
  }

  show() {
    const [query, sort, limit] = [this.get("find"), this.sort, this.limit];
    if (this.shown === (this.shown = `${sort} ${limit} ${query}`)) return;
    const heading = this.headings[Math.abs(sort) - 1];
    const order = sort > 0 ? "ascending" : "descending";
    this.headings.forEach((each) => (each.ariaSort = each === heading ? order : null));
    let rows = heading ? sorted(this.rows, Math.abs(sort) - 1, Math.sign(sort)) : this.rows;
    if (terms(query).length) rows = matching(rows, query);
    const visible = rows.slice(0, limit);
    visible.forEach((row) => (row.hidden = false));
    this.card.querySelector("tbody").replaceChildren(...visible);
    if (!this.input) return;
    if (this.input.value !== query) this.input.value = query;
    this.more.hidden = rows.length <= limit;
    this.card.querySelector("[role=status]").textContent =
      `Showing ${visible.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}` +
      (query.trim() ? ` that match “${query.trim()}”` : "") +
      (heading ? `, sorted by ${heading.textContent}, ${order}` : "");
  }
}
