// One table of results, as `listing.rs` packed it: its rows' names and cells, and which of them match.

class Listing {
  // `parts` are all of the page's data, among which are the features and values that comparisons share.
  constructor(table, parts) {
    Object.assign(this, table);
    const own = (kind) => parts.filter(({ part, stratum }) => part === kind && stratum === this.stratum);
    this.subject = this.stratum === null ? this.title : `${this.title}, ${this.stratum}`;
    this.matrices = this.features ? own("values") : [];
    const shared = own("features")[0]?.columns;
    for (const column of this.columns) {
      column.cells ??= this.features.map((feature) => shared[column.name][feature]);
      column.isText = typeof column.cells[0] === "string";
      column.isWhole = !column.isText && column.cells.every((cell) => cell === null || Number.isInteger(cell));
      column.alignment = column.isText ? "text" : "number";
    }
    const withRole = (role) => this.columns.filter((column) => column.role === role);
    [this.names, this.effects, this.callColumn] = [withRole("name"), withRole("effect"), withRole("call")[0]];
    this.heldCalls = this.callColumn?.cells.filter(Boolean).length ?? 0;
    this.hasDirections = this.callColumn?.cells.some((call) => call === "up" || call === "down") ?? false;
  }

  column(name) {
    return this.columns.find((column) => column.name === name);
  }

  text(column, row) {
    const cell = column.cells[row];
    if (column.isText) return column.name === "status" ? cell.replaceAll("_", " ") : cell;
    if (cell === 0 && /^[pq]_value$/.test(column.name)) return "< 1e−300";
    return column.isWhole && cell !== null ? count(cell).replace("-", "−") : number(cell);
  }

  cell(column, row) {
    const kind = column === this.callColumn ? `call ${column.cells[row]}` : column.alignment;
    const made = element("td", this.text(column, row), kind);
    if (column.isText && column.role === "" && column.name !== "status") {
      made.title = made.textContent;
      made.classList.add("annotation");
    }
    return made;
  }

  // A feature's symbol with its id, or the cells that name any other row.
  name(row) {
    const cells = this.names.filter((column) => column.cells[row] !== null).map((column) => this.text(column, row));
    const [first, ...others] = cells.filter(Boolean);
    if (this.features && others.length) return others[0] === first ? first : `${others[0]} (${first})`;
    return [first, ...others].join(", ");
  }

  // The shortest name that a figure can use.
  label(row) {
    return (this.features && this.names.at(-1).cells[row]) || this.name(row);
  }

  // Its name and its main cells, as lines of text.
  describe(row) {
    const MOST_LINES = 3;
    const main = this.features ? [...this.effects, this.column("q_value")] : this.columns.filter((column) => !column.isText);
    const said = main.filter((column) => column && column.role !== "name" && column.cells[row] !== null);
    const lines = said.slice(0, MOST_LINES).map((column) => `${column.heading}: ${this.text(column, row)}`);
    const call = this.callColumn?.cells[row];
    return [this.name(row), ...lines, ...(call ? [call === "yes" ? "Called" : `Called ${call}`] : [])];
  }

  // The row of the feature that another comparison has at `row`; -1 if there is none here.
  rowLike(other, row) {
    if (other === this) return row;
    if (!this.features || !other.features) return -1;
    const same = other.stratum === this.stratum ? this.features.indexOf(other.features[row]) : -1;
    return same >= 0 ? same : this.names[0].cells.indexOf(other.names[0].cells[row]);
  }

  // The rows whose text holds what was typed, with exact matches first. Failing that, it is read as a list of names.
  search(typed) {
    const wanted = typed.trim().toLowerCase();
    if (this.found?.wanted === wanted) return this.found.rows;
    const all = Array.from({ length: this.held }, (_, row) => row);
    if (!wanted) return all;
    const searched = this.columns.filter((column) => column.isText && column !== this.callColumn);
    this.words ??= all.map((row) => `\n${searched.map((column) => this.text(column, row)).join("\n").toLowerCase()}\n`);
    const holding = (rows, text) => rows.filter((row) => this.words[row].includes(text));
    let rows = holding(all, wanted);
    rows = [...new Set([...holding(rows, `\n${wanted}\n`), ...rows])];
    if (!rows.length) {
      const names = new Set(wanted.split(/[\s,;]+/).filter(Boolean));
      rows = all.filter((row) => this.words[row].split("\n").some((cell) => names.has(cell)));
    }
    this.found = { wanted, rows };
    return rows;
  }

  // The filters that mean something here.
  get filters() {
    return ["all", ...(this.callColumn ? ["called"] : []), ...(this.hasDirections ? ["up", "down"] : [])];
  }

  // The rows that match a search and pass a filter and a least effect.
  select(typed, filter, leastEffect) {
    const calls = this.callColumn?.cells;
    const passes = (row) => filter === "all" || (filter === "called" ? calls[row] !== "" : calls[row] === filter);
    const isLarge = (row) => this.effects.some(({ cells }) => cells[row] !== null && Math.abs(cells[row]) >= leastEffect);
    return this.search(typed).filter((row) => passes(row) && (!leastEffect || isLarge(row)));
  }

  // Sorts rows by a column, with empty cells last.
  sort(rows, { column: { cells, isText }, sign }) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    const isEmpty = (cell) => cell === null || cell === "";
    return rows.sort((one, other) => {
      const [a, b] = [cells[one], cells[other]];
      if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
      return sign * (isText ? compare(a, b) : a - b);
    });
  }

  // What the page lacks of the rows that a filter would show, and the command that writes them; null if nothing.
  lacks(filter) {
    const lacksCalls = this.heldCalls < this.calls;
    if (filter === "all" ? this.held === this.total : !lacksCalls) return null;
    const which = `the ${this.isRanked ? "strongest" : "first"} ${count(this.strongest)} of ${count(this.total)} rows`;
    const drawn = this.held > this.strongest ? ", and those that the figures show" : "";
    const holds = lacksCalls
      ? `Calls are missing: this page has room for only ${count(this.heldCalls)} of the ${count(this.calls)}`
      : `This page holds ${this.calls ? "every call, but only " : "only "}${which}${drawn}`;
    const calls = filter !== "all" && this.exportsCalls;
    const command = `${this.command}${calls ? " --called" : ""} -o ${calls ? "calls" : "rows"}.tsv`;
    return { text: `${holds}. The download has no more. This writes them all: `, command, lacksCalls };
  }
}
