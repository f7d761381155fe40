// The results table: search, sort, page, download, and choose a feature. Users' text only ever becomes text nodes.
"use strict";

(() => {
  const PAGE = 15;
  const HEADINGS = {
    feature: "Feature", called: "Call", estimate: "Estimate (log₂)", se: "SE", f: "F", p_value: "p-value",
    q_value: "q-value", posterior_median: "Posterior median", prob_nonzero: "P(effect)", abundance: "Mean (log₂)",
    status: "Status",
  };
  const byId = (id) => document.getElementById(id);
  const { listings, rows } = JSON.parse(byId("data").textContent);
  let table, matches, sorting, start, chosen;

  function element(tag, text, className) {
    const made = document.createElement(tag);
    made.textContent = text;
    if (className) made.className = className;
    return made;
  }

  function format(cell, isCount = true) {
    if (cell === null) return "–";
    if (typeof cell === "string") return cell;
    const size = Math.abs(cell);
    const isWhole = (isCount && Number.isInteger(cell)) || size === 0 || size >= 100;
    const text = isWhole ? Math.round(cell).toLocaleString("en") : size < 0.001 ? cell.toExponential(1) : cell.toPrecision(3);
    return text.replaceAll("-", "−");
  }

  const kindOf = (column) => (table.rows.length && typeof table.rows[0][column] !== "string" ? "number" : "text");

  function open(place) {
    table = { ...listings.tables[place], rows: rows[place] };
    table.counts = table.columns.map((_, column) => table.rows.every((row) => Number.isInteger(row[column] ?? 0)));
    sorting = null;
    const headings = table.columns.map((name, column) => {
      const heading = element("th", "", kindOf(column));
      heading.append(element("button", (table.is_ranked && Object.hasOwn(HEADINGS, name) && HEADINGS[name]) || name));
      heading.addEventListener("click", () => {
        sorting = { column, sign: sorting?.column === column ? -sorting.sign : 1 };
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", sorting.sign > 0 ? "ascending" : "descending");
        select();
      });
      return heading;
    });
    byId("headings").replaceChildren(...headings);
    const part = `This page holds the ${table.is_ranked ? "strongest" : "first"} ${format(table.rows.length)} of ${format(table.total)} rows. `;
    byId("held").textContent = table.rows.length < table.total ? part : "";
    select();
    choose(matches[0]);
  }

  function select() {
    const wanted = byId("search").value.trim().toLowerCase();
    const holds = (cell) => typeof cell === "string" && cell.toLowerCase().includes(wanted);
    matches = [...table.rows.keys()].filter((row) => !wanted || table.rows[row].some(holds));
    if (sorting) {
      const { compare } = new Intl.Collator("en", { numeric: true });
      const isEmpty = (cell) => cell === null || cell === "";
      matches.sort((one, other) => {
        const [a, b] = [one, other].map((row) => table.rows[row][sorting.column]);
        if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
        return sorting.sign * (typeof a === "string" ? compare(a, b) : a - b);
      });
    }
    turnTo(0);
  }

  function line(row) {
    const made = element("tr", "", row === chosen ? "chosen" : "");
    table.rows[row].forEach((cell, column) => {
      const isCall = table.is_ranked && table.columns[column] === "called";
      const underflows = cell === 0 && /^[pq]_value$/.test(table.columns[column]);
      const text = underflows ? "< 1e−300" : format(cell, table.counts[column]);
      const shown = made.appendChild(element("td", text, isCall ? `call ${cell}` : kindOf(column)));
      if (typeof cell === "string") shown.title = cell;
    });
    if (table.features.length) {
      made.tabIndex = 0;
      made.addEventListener("click", () => choose(row));
      made.addEventListener("keydown", (event) => event.key === "Enter" && choose(row));
    }
    return made;
  }

  function turnTo(first) {
    start = first;
    const end = Math.min(start + PAGE, matches.length);
    byId("rows").replaceChildren(...matches.slice(start, end).map(line));
    const none = table.rows.length < table.total ? "No match among the rows that this page holds" : "No match";
    byId("place").textContent = matches.length ? `${format(start + 1)}–${format(end)} of ${format(matches.length)}` : none;
    byId("previous").disabled = start === 0;
    byId("next").disabled = end === matches.length;
  }

  function choose(row) {
    chosen = row;
    [...byId("rows").children].forEach((shown, place) => shown.classList.toggle("chosen", matches[start + place] === row));
    const panel = byId("feature");
    panel.replaceChildren();
    if (row === undefined || !table.features.length) return;
    const [feature, annotation] = table.rows[row];
    const isNamed = table.columns[1] !== "called" && annotation?.length > 0 && annotation.length < 30;
    const id = isNamed ? `${annotation} (${feature})` : feature;
    if (row >= table.features.length) {
      const held = `This page has room for the values of the strongest ${format(table.features.length)} features, and ${id} is not among them.`;
      return panel.append(element("p", held, "note wide"));
    }
    for (const view of listings.views) {
      const figure = byId("feature-figure").content.firstElementChild.cloneNode(true);
      const title = listings.views.length > 1 ? `${id}, ${view.title.toLowerCase()}` : id;
      figure.dataset.file = title.replace(/[^A-Za-z0-9]+/g, "-").replace(/^-/, "");
      figure.classList.toggle("wide", isCrowded(view));
      figure.querySelector("h3").textContent = title;
      figure.querySelector(".drawing").append(drawFeature(view, view.values[table.features[row]]));
      panel.append(figure);
    }
  }

  // A leading apostrophe keeps a spreadsheet from running text as a formula.
  function csvCell(cell) {
    if (typeof cell !== "string") return cell ?? "";
    const isFormula = /^\s*[=+\-@]./s.test(cell) && !Number.isFinite(Number(cell));
    return `"${isFormula ? "'" : ""}${cell.replaceAll('"', '""')}"`;
  }

  byId("download").addEventListener("click", () => {
    const lines = [table.columns, ...matches.map((row) => table.rows[row])].map((cells) => cells.map(csvCell).join(","));
    const part = matches.length < table.total ? `-${matches.length}-of-${table.total}` : "";
    save(`${table.name.replace(/[^A-Za-z0-9_]+/g, "-")}${part}.csv`, "text/csv", `\ufeff${lines.join("\r\n")}\r\n`);
  });
  byId("search").addEventListener("input", select);
  byId("previous").addEventListener("click", () => turnTo(start - PAGE));
  byId("next").addEventListener("click", () => turnTo(start + PAGE));

  const menu = byId("tables");
  menu.append(...listings.tables.map(({ name }) => new Option(name, name)));
  menu.parentElement.hidden = listings.tables.length < 2;
  addMenu(menu, () => open(menu.selectedIndex));
})();
