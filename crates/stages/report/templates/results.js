// The section of results: its menu, search and filters, the table, the download, and the link to the figures.

const PAGE_ROWS = 10;
const MOST_MARKS = 50;

class Results {
  constructor(listings) {
    Object.assign(this, { listings, comparisons: listings.filter((listing) => listing.features), linked: [] });
    const [menu, search, least] = ["tables", "search", "least"].map(byId);
    menu.addEventListener("change", () => updateFrom(menu, { choices: this.choicesFor(this.offered()[menu.selectedIndex]) }));
    search.addEventListener("input", () => update({ search: search.value, chosen: null }));
    least.addEventListener("input", () => update({ leastEffect: least.value }));
    byId("filters").addEventListener("change", (event) => update({ filter: event.target.value }));
    byId("download").addEventListener("click", () => this.download());
    byId("previous").addEventListener("click", () => this.turnTo(this.start - PAGE_ROWS));
    byId("next").addEventListener("click", () => this.turnTo(this.start + PAGE_ROWS));
    views.push(() => this.show(), () => this.markFigures());
  }

  offered() {
    return this.listings.filter((listing) => listing.stratum === state.stratum);
  }

  choicesFor(listing) {
    return preferring(listing.title, listing.contrast);
  }

  // The row that the reader chose, or that of the same feature in another comparison; -1 if there is none.
  chosenIn(listing) {
    const source = this.listings[state.chosen?.table];
    return source && state.chosen.row < source.held ? listing.rowLike(source, state.chosen.row) : -1;
  }

  show() {
    const titles = this.offered().map((listing) => listing.title);
    const listing = this.offered()[titles.indexOf(preferred(titles))];
    byId("results").hidden = !listing;
    if (!listing) return;
    if (listing !== this.listing) this.open(listing, titles);
    this.filter = listing.filters.includes(state.filter) ? state.filter : "all";
    this.leastEffect = listing.effects.length ? Math.abs(Number(state.leastEffect)) : 0;
    this.showControls();
    const selection = JSON.stringify([state.search, this.filter, this.leastEffect]);
    if (selection !== this.selection) {
      [this.selection, this.row] = [selection, null];
      this.select();
    }
    const chosen = this.chosenIn(listing);
    const row = this.matches.includes(chosen) ? chosen : this.matches[0];
    if (row === this.row) return;
    this.row = row;
    const place = Math.max(0, this.matches.indexOf(row));
    this.turnTo(place - (place % PAGE_ROWS));
    showFeature(listing, row, this.comparisons);
  }

  open(listing, titles) {
    Object.assign(this, { listing, sorting: null, selection: null });
    const menu = byId("tables");
    if (JSON.stringify([...menu.options].map(({ value }) => value)) !== JSON.stringify(titles)) {
      menu.replaceChildren(...titles.map((title) => new Option(title, title)));
    }
    menu.parentElement.hidden = titles.length < 2;
    byId("listed").textContent = `: ${listing.subject}`;
    byId("headings").replaceChildren(...listing.columns.map((column) => this.heading(column)));
    byId("headings").closest("table").style.setProperty("--columns", listing.columns.length);
  }

  heading(column) {
    const heading = element("th", "", column.alignment);
    heading.append(element("button", column.heading, column.heading.includes(" ") ? "" : "word"));
    heading.addEventListener("click", () => {
      this.sorting = { column, sign: this.sorting?.column === column ? -this.sorting.sign : 1 };
      for (const other of byId("headings").children) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", this.sorting.sign > 0 ? "ascending" : "descending");
      this.select();
      this.row = null;
      update({ chosen: null });
    });
    return heading;
  }

  showControls() {
    const { listing, filter } = this;
    byId("tables").value = listing.title;
    for (const [id, value] of [["search", state.search], ["least", state.leastEffect]]) {
      if (byId(id).value !== value) byId(id).value = value;
    }
    byId("filters").hidden = listing.filters.length < 2;
    for (const button of byId("filters").querySelectorAll("input")) {
      button.checked = button.value === filter;
      button.parentElement.hidden = !listing.filters.includes(button.value);
    }
    byId("least").parentElement.hidden = !listing.effects.length;
    const lacks = listing.lacks(filter);
    byId("held").hidden = !lacks;
    byId("held").classList.toggle("warnings", Boolean(lacks?.lacksCalls));
    byId("held").replaceChildren(...(lacks ? [lacks.text, element("code", lacks.command)] : []));
  }

  select() {
    this.matches = this.listing.select(state.search, this.filter, this.leastEffect);
    if (this.sorting) this.listing.sort(this.matches, this.sorting);
    byId("download").textContent = `Download ${count(this.matches.length)} ${this.matches.length === 1 ? "row" : "rows"} (CSV)`;
    byId("download").disabled = !this.matches.length;
  }

  // What narrows the rows, in words.
  conditions() {
    const least = this.leastEffect ? `effect at least ${this.leastEffect}` : "";
    const search = state.search.trim() ? `matching ${state.search.trim().slice(0, 40)}` : "";
    return [this.filter === "all" ? "" : this.filter, least, search].filter(Boolean);
  }

  turnTo(start) {
    const { listing, matches } = this;
    const end = Math.min(start + PAGE_ROWS, matches.length);
    this.start = start;
    byId("rows").replaceChildren(...matches.slice(start, end).map((row) => this.line(row)));
    const none = listing.lacks(this.filter) ? "No match among the rows that this page holds" : "No match";
    const place = matches.length ? `${count(start + 1)}–${count(end)} of ${count(matches.length)}` : none;
    byId("place").textContent = place + (this.conditions().length ? ` (${this.conditions().join(", ")})` : "");
    byId("previous").disabled = start === 0;
    byId("next").disabled = end === matches.length;
  }

  line(row) {
    const line = element("tr", "", row === this.row ? "chosen" : "");
    line.append(...this.listing.columns.map((column) => this.listing.cell(column, row)));
    line.tabIndex = 0;
    if (row === this.row) line.setAttribute("aria-current", "true");
    // A reader who drags across a cell is copying it.
    line.addEventListener("click", () => getSelection().isCollapsed && this.choose(this.listing, row));
    line.addEventListener("keydown", (event) => {
      const step = { Enter: 0, " ": 0, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      this.choose(this.listing, this.matches[this.matches.indexOf(row) + step] ?? row);
    });
    return line;
  }

  // Shows a row and its values, first clearing whatever would hide it.
  choose(listing, row) {
    update({ choices: this.choicesFor(listing), chosen: { table: this.listings.indexOf(listing), row } });
    if (this.row !== row) update({ search: "", filter: "all", leastEffect: "" });
    const place = this.matches.indexOf(row);
    this.turnTo(place - (place % PAGE_ROWS));
    const line = byId("rows").querySelector(".chosen");
    // Text that the table cuts short is shown whole in a row that the reader chose.
    line.classList.add("open");
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: "nearest", inline: "nearest" });
    byId("feature").firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  download() {
    const { listing, matches } = this;
    const part = listing.lacks(this.filter) ? ["partial"] : [];
    const rows = matches.map((row) => listing.columns.map(({ cells }) => cells[row]));
    saveCsv(fileName([listing.subject, ...this.conditions(), ...part].join(" ")), [listing.columns.map(({ name }) => name), ...rows]);
  }

  // Makes a figure's dots stand for a table's rows.
  link(figure, listing, { steps, x, y, reach }) {
    let row = 0;
    const rows = Uint32Array.from(steps, (step) => (row += step));
    const choose = (dot) => {
      // Back then returns to the figure.
      history.pushState(state, "");
      byId("results").scrollIntoView();
      this.choose(listing, rows[dot]);
    };
    const layer = { x: Uint16Array.from(x), y: Uint16Array.from(y), reach, describe: (dot) => listing.describe(rows[dot]), choose };
    addLayer(figure, layer);
    this.linked.push({ figure, listing, rows, layer });
  }

  // Marks the chosen row, and those that a search finds, in each figure that shows them.
  markFigures() {
    const marks = new Map();
    for (const { figure, listing, rows, layer } of this.linked.filter(({ figure }) => isShown(figure))) {
      const found = state.search.trim() ? listing.search(state.search).slice(0, MOST_MARKS) : [];
      const places = [...new Set([this.chosenIn(listing), ...found])].map((row) => rows.indexOf(row)).filter((dot) => dot >= 0);
      const dots = places.map((dot) => ({ x: layer.x[dot], y: layer.y[dot], name: listing.label(rows[dot]) }));
      marks.set(figure, [...(marks.get(figure) ?? []), ...dots]);
    }
    marks.forEach((dots, figure) => mark(figure, dots));
  }
}
