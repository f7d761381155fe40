// One feature's values, by group along the axis and by batch in colour.
"use strict";

function svgElement(parent, tag, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  if (text !== undefined) made.textContent = text;
  parent?.append(made);
  return made;
}

const isCrowded = (view) => (view.group?.levels.length ?? 1) > 8;
const clipped = (text, letters) => (text.length > letters ? `${text.slice(0, letters - 1)}…` : text);

// Returns where the legend ends.
function drawLegend(svg, factor, left, width) {
  let [x, y] = [left, 12];
  for (const [level, name] of (factor?.levels ?? []).slice(0, 28).entries()) {
    const label = clipped(name, 24);
    const room = 28 + 7.4 * label.length;
    if (x + room > width) [x, y] = [left, y + 17];
    svgElement(svg, "circle", { cx: x + 5, cy: y, r: 4, fill: factor.colours[level] });
    svgElement(svg, "text", { x: x + 14, y: y + 4 }, label);
    x += room;
  }
  return y + 14;
}

// Returns the function from a value to its height.
function drawScale(svg, values, { left, right, top, bottom }) {
  const seen = values.filter((value) => value !== null);
  const [least, most] = seen.length ? [Math.min(...seen), Math.max(...seen)] : [0, 1];
  const margin = Math.max(0.08 * (most - least), 0.05);
  const [low, high] = [least - margin, most + margin];
  const decade = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = decade * [1, 2, 5, 10].find((by) => by * decade >= (high - low) / 6);
  const height = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
    const y = height(tick * step);
    const label = (tick * step).toFixed(Math.max(0, -Math.floor(Math.log10(step)))).replace("-", "−");
    svgElement(svg, "path", { d: `M${left} ${y}H${right}`, stroke: "#eceef1" });
    svgElement(svg, "text", { x: left - 7, y: y + 4, "text-anchor": "end", fill: "#48515e" }, label);
  }
  svgElement(svg, "path", { d: `M${left} ${top}V${bottom}H${right}`, fill: "none", stroke: "#6b7480" });
  const turn = `translate(15 ${(top + bottom) / 2}) rotate(-90)`;
  svgElement(svg, "text", { transform: turn, "text-anchor": "middle", "font-size": 13 }, "Value (log₂)");
  return height;
}

function drawFeature(view, hundredths) {
  const values = hundredths.map((value) => (value === null ? null : value / 100));
  const group = view.group ?? { name: "", levels: ["All samples"], codes: values.map(() => 0), colours: ["#0072b2"] };
  const [width, tint] = [isCrowded(view) ? 1000 : 484, view.batch ?? group];
  const svg = svgElement(null, "svg", { "font-family": "Helvetica,Arial,sans-serif", "font-size": 12, fill: "#1c2430" });
  svgElement(svg, "rect", { width: "100%", height: "100%", fill: "#fff" });
  const top = drawLegend(svg, view.batch, 56, width);
  const frame = { left: 56, right: width - 18, top, bottom: top + 230 };
  const height = drawScale(svg, values, frame);
  const lane = (frame.right - frame.left) / group.levels.length;
  const names = group.levels.map((name) => clipped(name, 22));
  const widest = 7.6 * Math.max(...names.map((name) => name.length));

  names.forEach((name, level) => {
    const centre = frame.left + lane * (level + 0.5);
    const members = [...values.keys()].filter((sample) => group.codes[sample] === level && values[sample] !== null);
    members.sort((a, b) => tint.codes[a] - tint.codes[b]);
    const spread = Math.min(0.7 * lane, 16 * members.length);
    members.forEach((sample, place) => {
      const cx = centre + spread * ((place + 0.5) / members.length - 0.5);
      const look = { r: values.length > 100 ? 2.6 : 4, fill: tint.colours[tint.codes[sample]], "fill-opacity": 0.85 };
      const dot = svgElement(svg, "circle", { cx, cy: height(values[sample]), ...look });
      svgElement(dot, "title", {}, `${view.samples[sample]}: ${values[sample]}`);
    });
    if (members.length) {
      const mean = members.reduce((sum, sample) => sum + values[sample], 0) / members.length;
      svgElement(svg, "path", { d: `M${centre - spread / 2} ${height(mean)}h${spread}`, stroke: "#1c2430", "stroke-width": 1.8 });
    }
    const place = widest > lane
      ? { transform: `translate(${centre + 4} ${frame.bottom + 7}) rotate(-90)`, "text-anchor": "end" }
      : { x: centre, y: frame.bottom + 18, "text-anchor": "middle" };
    if (lane >= 11) svgElement(svg, "text", { ...place, fill: "#48515e" }, name);
  });

  const total = frame.bottom + (widest > lane ? widest + 34 : 46);
  svgElement(svg, "text", { x: (frame.left + frame.right) / 2, y: total - 7, "text-anchor": "middle", "font-size": 13 }, group.name);
  for (const [name, value] of Object.entries({ width, height: total, viewBox: `0 0 ${width} ${total}` })) svg.setAttribute(name, value);
  return svg;
}
