// Saving files.

// A long name loses its middle, as its end says what part of a table the file holds.
function fileName(text) {
  const name = text.replace(/[^\p{L}\p{N}_.]+/gu, "-").replace(/^[-.]+|-$/g, "");
  return name.length > 180 ? `${name.slice(0, 110)}-${name.slice(-69)}` : name;
}

function save(name, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// A copy of a figure's picture under its heading, so that it can stand alone.
function underHeading(figure) {
  const [MARGIN, LINE] = [8, 17];
  const picture = figure.querySelector("svg").cloneNode(true);
  picture.querySelector(".pointed")?.remove();
  const { width, height } = picture.viewBox.baseVal;
  // Bold letters are a little wider.
  const heading = figure.querySelector("h3").textContent;
  const lines = wrap(heading, 0.94 * width - 2 * MARGIN);
  const top = MARGIN + LINE * lines.length;
  const svg = svgElement(null, "svg", { width, height: height + top, viewBox: `0 0 ${width} ${height + top}` });
  for (const name of ["font-family", "font-size", "fill"]) svg.setAttribute(name, picture.getAttribute(name));
  svgElement(svg, "title", {}, heading);
  svgElement(svg, "rect", { width, height: height + top, fill: "#fff" });
  lines.forEach((line, place) => svgElement(svg, "text", { x: MARGIN, y: MARGIN + 11 + LINE * place, "font-weight": "bold" }, line));
  svgElement(svg, "g", { transform: `translate(0 ${top})` }).append(picture);
  // XML cannot hold control characters at all.
  return new XMLSerializer().serializeToString(svg).replace(/[\0-\x1f\ufffe\uffff]/g, " ");
}

document.addEventListener("click", (event) => {
  const figure = event.target.closest("button.save")?.closest("figure");
  if (figure) save(`${figure.dataset.saveAs ?? figure.dataset.file}.svg`, "image/svg+xml", underHeading(figure));
});

// A leading apostrophe keeps a spreadsheet from running text as a formula.
function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const isFormula = /^\s*[=+\-@]./s.test(cell) && !Number.isFinite(Number(cell));
  return `"${isFormula ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

function saveCsv(name, rows) {
  save(`${name}.csv`, "text/csv", `\ufeff${rows.map((cells) => cells.map(csvCell).join(",")).join("\r\n")}\r\n`);
}
