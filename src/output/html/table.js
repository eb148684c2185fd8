// Sortable tables, and the browser that searches all of them.
import { tables } from "./data.js";
import { button, fill, make } from "./dom.js";
import { cellText, count } from "./format.js";

const FIRST_ROWS = 20;
const INDENT_PIXELS = 14;
const MOST_INDENTS = 24;

const isText = ({ unit }) => unit === "text" || unit === "address";
const risesFirst = (column) => isText(column) || column.unit === "id" || column.unit === "time";

function sparkline(values) {
  const most = Math.max(1, ...values);
  return make(
    "span.spark",
    {},
    values.map((value) => make("i", { style: `height: ${(value / most) * 100}%` })),
  );
}

// Unknown cells go last either way.
function sortedRows(rows, { column, rising }) {
  const key = (row) =>
    column.unit === "series" ? (row[column.name]?.at(-1) ?? null) : row[column.name];
  return [...rows].sort((left, right) => {
    const [a, b] = [key(left), key(right)];
    if (a === null || b === null) return (a === null) - (b === null);
    return (rising ? 1 : -1) * ((a > b) - (a < b));
  });
}

// Each word must be in one of a row's names or ids.
function matchingRows(table, words) {
  const columns = table.columns.filter((column) => isText(column) || column.unit === "id");
  return table.rows.filter((row) => {
    const text = words.length
      ? columns
          .map(({ name }) => row[name])
          .join("\n")
          .toLowerCase()
      : "";
    return words.every((word) => text.includes(word));
  });
}

export class TableView {
  element = make("div");
  words = [];
  showsAllColumns = false;
  order = null;

  constructor(table, shownRows = FIRST_ROWS) {
    Object.assign(this, { table, shownRows });
    this.draw();
  }

  sortBy(column) {
    const rising = this.order?.column === column ? !this.order.rising : risesFirst(column);
    this.order = { column, rising };
    this.draw();
    this.element.querySelector("th[aria-sort] button").focus();
  }

  heading(column) {
    const direction = this.order?.rising ? "ascending" : "descending";
    const label = this.showsAllColumns
      ? column.name
      : (column.heading ?? column.name).toUpperCase();
    return make(
      isText(column) ? "th.text" : "th",
      {
        scope: "col",
        title: column.name,
        "aria-sort": this.order?.column === column ? direction : null,
      },
      button(label, () => this.sortBy(column)),
    );
  }

  cell(column, row, most) {
    const value = row[column.name];
    if (column.unit === "series")
      return make("td", { title: value?.join(", ") ?? null }, value && sparkline(value));
    const isTree = column.is_indented && !this.order && !this.words.length;
    const cell = make(isText(column) ? "td.text" : "td", {}, cellText(column, value));
    cell.title = value === null ? "unknown" : isText(column) ? value : `${column.name}: ${value}`;
    if (isTree)
      cell.style.paddingLeft = `${8 + Math.min(row.depth, MOST_INDENTS) * INDENT_PIXELS}px`;
    if (column.has_bar && most) {
      cell.classList.add("bar");
      cell.style.setProperty("--share", `${(value / most) * 100}%`);
    }
    return cell;
  }

  footer(shown, found) {
    const { rows_left_out: leftOut, rows } = this.table;
    const more = () => {
      this.shownRows *= 5;
      this.draw();
      this.element.querySelector(".row button")?.focus({ preventScroll: true });
    };
    return make(
      "div.row.quiet",
      {},
      (shown < rows.length || leftOut > 0) && `${count(shown)} of ${count(found)} rows. `,
      leftOut > 0 && `Another ${count(leftOut)} are not in this page; --limit 0 keeps all.`,
      shown < found && button("Show more", more),
    );
  }

  draw() {
    const { table } = this;
    const columns = table.columns.filter((column) => this.showsAllColumns || !column.is_wide);
    const found = matchingRows(table, this.words);
    const rows = (this.order ? sortedRows(found, this.order) : found).slice(0, this.shownRows);
    const most = columns.map(
      ({ name, has_bar }) => has_bar && found.reduce((top, row) => Math.max(top, row[name]), 0),
    );
    const line = (row) =>
      make(
        "tr",
        {},
        columns.map((column, at) => this.cell(column, row, most[at])),
      );
    fill(
      this.element,
      make(
        "div.scroll",
        {},
        make(
          "table",
          { "aria-label": table.title },
          make(
            "thead",
            {},
            make(
              "tr",
              {},
              columns.map((column) => this.heading(column)),
            ),
          ),
          make("tbody", {}, rows.map(line)),
        ),
      ),
      this.footer(rows.length, found.length),
    );
  }
}

export class TableBrowser {
  offered = [...tables.values()].filter((table) => table.command && table.rows.length);
  search = make("input", {
    type: "search",
    placeholder: "Search all tables for a task, PID, file or symbol",
    "aria-label": "Search all tables",
    oninput: () => this.list(),
  });
  allColumns = make("input", { type: "checkbox", onchange: () => this.show() });
  chooser = make("select", { size: 20, "aria-label": "Table", onchange: () => this.show() });
  shown = make("div", { id: "shown-table" });
  element = make(
    "div.card",
    {},
    make(
      "div.row.spread",
      {},
      this.search,
      make("label", {}, this.allColumns, " All columns, by their JSON names"),
    ),
    make("div.browser", {}, this.chooser, this.shown),
  );

  constructor() {
    this.list();
  }

  get words() {
    return this.search.value.toLowerCase().split(" ").filter(Boolean);
  }

  list(wanted = this.chooser.value) {
    const groups = new Map();
    for (const table of this.offered) {
      const found = matchingRows(table, this.words).length;
      const option = make(
        "option",
        { value: table.name, title: table.title },
        `${table.name} (${count(found)})`,
      );
      if (found) groups.set(table.command, [...(groups.get(table.command) ?? []), option]);
    }
    fill(
      this.chooser,
      [...groups].map(([command, options]) =>
        make("optgroup", { label: `kblame ${command}` }, options),
      ),
    );
    this.chooser.value = wanted;
    this.chooser.selectedIndex = Math.max(0, this.chooser.selectedIndex);
    this.show();
  }

  open(name) {
    this.search.value = "";
    this.list(name);
  }

  show() {
    const table = tables.get(this.chooser.value);
    if (!table) {
      const isCut = this.offered.some((offer) => offer.rows_left_out);
      fill(
        this.shown,
        make(
          "p.quiet",
          {},
          "No row matches.",
          isCut && " Some tables were cut short; --limit 0 keeps all rows.",
        ),
      );
      return;
    }
    if (this.view?.table !== table) this.view = new TableView(table);
    Object.assign(this.view, { words: this.words, showsAllColumns: this.allColumns.checked });
    this.view.draw();
    fill(this.shown, make("h3", {}, table.title), this.view.element);
  }
}
