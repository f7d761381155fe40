// The chosen feature: its values by group and along time, and its results in the other comparisons.

const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// A feature's values in a matrix, from the steps in which they are held.
function valuesOf(matrix, feature) {
  const [first, ...steps] = matrix.values[feature];
  return steps.map((step) => (step === null ? null : (first + step) / 100));
}

// The samples that have a value, at each level of a factor.
function membersOf(factor, values) {
  const members = factor.levels.map(() => []);
  values.forEach((value, sample) => value !== null && members[factor.codes[sample]].push(sample));
  return members;
}

function describeSample(matrix, values, sample) {
  const time = matrix.time && matrix.time.name !== matrix.group?.name ? [`${matrix.time.name}: ${number(matrix.time.values[sample])}`] : [];
  const value = `${matrix.axis}: ${values[sample].toFixed(2).replace("-", "−")}`;
  return [matrix.samples[sample], value, ...levelsOf(sample, [matrix.group, matrix.series, matrix.batch]), ...time];
}

function drawGroups(matrix, values) {
  const group = matrix.group ?? oneLevel(values);
  const tint = matrix.batch ?? group;
  const chart = new Chart(group.levels.length > 8 ? 1000 : 484, 200, matrix.batch);
  const down = chart.uprightAxis(values, matrix.axis);
  const { lane, centre } = chart.lanes(group);
  membersOf(group, values).forEach((members, level) => {
    if (!members.length) {
      const place = { x: centre(level), y: chart.bottom - 8, "text-anchor": "middle", "font-style": "italic", fill: SOFT_INK };
      return lane > 60 && chart.add("text", place, "not seen");
    }
    members.sort((a, b) => tint.codes[a] - tint.codes[b]);
    const spread = Math.min(0.7 * lane, 16 * members.length);
    members.forEach((sample, place) => {
      const x = centre(level) + spread * ((place + 0.5) / members.length - 0.5);
      chart.sample(x, down(values[sample]), tint, sample, () => describeSample(matrix, values, sample));
    });
    const mean = down(average(members.map((sample) => values[sample])));
    chart.add("path", { d: `M${centre(level) - spread / 2} ${mean}h${spread}`, stroke: INK, "stroke-width": 1.8 });
  });
  const colour = matrix.batch ? `, coloured by its ${matrix.batch.name}` : "";
  return [chart, `A dot is a sample${colour}, and a bar is its group's mean.`];
}

function drawCourse(matrix, values) {
  // With more times than this, the line joins the means of runs of samples.
  const MOST_TIMES = 24;
  const [series, times] = [matrix.series ?? oneLevel(values), matrix.time.values];
  const chart = new Chart(484, 200, matrix.series);
  const down = chart.uprightAxis(values, matrix.axis);
  const across = chart.levelAxis(times, matrix.time.name);
  membersOf(series, values).forEach((all, level) => {
    const members = all.filter((sample) => times[sample] !== null).sort((a, b) => times[a] - times[b]);
    const distinct = [...new Set(members.map((sample) => times[sample]))];
    const runs = distinct.length > MOST_TIMES ? MOST_TIMES / 2 : distinct.length;
    const runOf = new Map(distinct.map((time, place) => [time, Math.floor((place * runs) / distinct.length)]));
    const inRuns = Array.from({ length: runs }, () => []);
    members.forEach((sample) => inRuns[runOf.get(times[sample])].push(sample));
    const corner = (run) => `${across(average(run.map((one) => times[one])))},${down(average(run.map((one) => values[one])))}`;
    const look = { class: "course", fill: "none", stroke: series.colours[level], "stroke-width": 1.8, "stroke-linejoin": "round" };
    chart.add("polyline", { points: inRuns.map(corner).join(" "), ...look });
    for (const sample of members) {
      chart.sample(across(times[sample]), down(values[sample]), series, sample, () => describeSample(matrix, values, sample));
    }
  });
  const whose = matrix.series ? `each ${matrix.series.name}'s` : "the";
  return [chart, `A dot is a sample, and a line joins ${whose} means along ${matrix.time.name}.`];
}

function featureFigure(listing, row, matrix, draw) {
  const figure = byId("feature-figure").content.firstElementChild.cloneNode(true);
  const [chart, caption] = draw(matrix, valuesOf(matrix, listing.features[row]));
  const title = listing.name(row) + (listing.matrices.length > 1 ? `, ${matrix.title}` : "");
  figure.querySelector("h3").append(title, element("span", `: ${listing.subject}`, "subject"));
  figure.querySelector("figcaption").textContent = caption;
  figure.dataset.file = fileName(`${title} ${listing.subject}${draw === drawCourse ? ` ${matrix.time.name}` : ""}`);
  figure.classList.toggle("wide", chart.width > 500);
  chart.showIn(figure);
  return figure;
}

// The feature's row in every comparison and stratum that holds it.
function acrossComparisons(listing, row, comparisons) {
  const shown = ["called", "estimate", "q_value"].map((name) => listing.column(name)).filter(Boolean);
  const [figure, table, frame] = [element("figure", "", "table"), element("table"), element("div", "", "scroll")];
  const addRow = (part, tag, name, cell) => part.insertRow().append(element(tag, name), ...shown.map(cell));
  addRow(table.createTHead(), "th", "Comparison", (column) => element("th", column.heading, column.alignment));
  const body = table.createTBody();
  for (const other of comparisons) {
    const own = other.rowLike(listing, row);
    const cell = ({ name }) => (own >= 0 && other.column(name) ? other.cell(other.column(name), own) : element("td", "–", "number"));
    if (own >= 0 || other.held === other.total) addRow(body, "td", other.subject, cell);
  }
  const left = comparisons.length - body.rows.length;
  frame.append(table);
  figure.append(element("h3", `${listing.name(row)} in each comparison`), frame);
  if (left) figure.append(element("figcaption", `This page does not hold its row in ${count(left)} more.`));
  return figure;
}

function showFeature(listing, row, comparisons) {
  const panel = byId("feature");
  panel.replaceChildren();
  if (row === undefined || !listing.features) return;
  for (const matrix of listing.matrices) {
    if (listing.features[row] >= matrix.values.length) {
      const held = `the values of only the strongest ${count(matrix.values.length)} features`;
      panel.append(element("p", `This page has room for ${held}, and ${listing.name(row)} is not among them.`, "note"));
      break;
    }
    const { time, series, group } = matrix;
    if (time) panel.append(featureFigure(listing, row, matrix, drawCourse));
    const isInCourse = time && (!group || [time.name, series?.name].includes(group.name));
    if (!isInCourse) panel.append(featureFigure(listing, row, matrix, drawGroups));
  }
  if (comparisons.length > 1) panel.append(acrossComparisons(listing, row, comparisons));
}
