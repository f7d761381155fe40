// Principal components, coloured by any column of the sheet.

function menuOf(label, options, change) {
  const [wrapper, menu] = [element("label", `${label} `), element("select")];
  menu.autocomplete = "off";
  menu.append(...options.map(([text, value]) => new Option(text, value)));
  menu.addEventListener("change", () => updateFrom(menu, change(menu.value)));
  wrapper.append(menu);
  wrapper.hidden = options.length < 2;
  return menu;
}

function startComponents(figure, { samples, shown, titles, scores, columns }) {
  const colours = menuOf("Colour by", columns.map(({ name }) => [name, name]), (colourBy) => ({ colourBy }));
  const others = titles.map((_, place) => [`PC${place + 1}`, place]).slice(1);
  const upright = menuOf("PC1 against", others, (place) => ({ component: Number(place) }));
  const tools = element("div", "", "tools menus");
  tools.append(colours.parentElement, upright.parentElement);
  figure.querySelector(".drawing").after(tools);
  const named = (name) => columns.find((column) => column.name === name);
  const [drawing, heading] = [".drawing", "h3"].map((part) => figure.querySelector(part));
  // The figure that the page was written with also labels its outliers.
  const first = { column: named(shown), component: 1 };
  let [drawn, written] = [first, null];

  views.push(() => {
    const [column, component] = [named(state.colourBy) ?? named(shown) ?? columns[0], Math.min(state.component, others.length)];
    [colours.value, upright.value] = [column?.name, component];
    const is = (other) => other?.column === column && other?.component === component;
    if (!drawing.firstElementChild || is(drawn)) return;
    if (drawn === first) written = { svg: drawing.firstElementChild, layers: layersOf.get(figure) };
    drawn = { column, component };
    heading.firstChild.textContent = `Principal components${column ? `, by ${column.name}` : ""}`;
    figure.dataset.saveAs = fileName(`${heading.textContent} PC${component + 1}`);
    if (written && is(first)) {
      drawing.replaceChildren(written.svg);
      return setLayers(figure, written.layers);
    }
    const [chart, tint] = [new Chart(484, 264, column), column ?? oneLevel(samples)];
    const down = chart.uprightAxis(scores[component], titles[component]);
    const across = chart.levelAxis(scores[0], titles[0]);
    samples.forEach((name, sample) => {
      const describe = () => [name, ...levelsOf(sample, [column, named(shown)])];
      chart.sample(across(scores[0][sample]), down(scores[component][sample]), tint, sample, describe);
    });
    chart.showIn(figure);
  });
}
