// Starts the page: the menus at once, and the rest when its data are unpacked.

// The figures that were compressed to save room are unpacked when they are first shown.
function unpackShownFigures() {
  const waiting = [...document.querySelectorAll(".drawing[data-packed]")].filter(isShown).map(async (drawing) => {
    const packed = drawing.dataset.packed;
    delete drawing.dataset.packed;
    const svg = new DOMParser().parseFromString(await unpack(packed), "image/svg+xml").documentElement;
    if (!drawing.firstElementChild) drawing.append(svg);
  });
  if (waiting.length) Promise.all(waiting).then(() => update());
}

async function start() {
  startMenus();
  views.push(unpackShownFigures);
  update();
  const packed = [...document.querySelectorAll("script.data")].map((script) => unpack(script.textContent));
  const parts = (await Promise.all(packed)).map((text) => JSON.parse(text));
  const figures = new Map([...document.querySelectorAll("figure[data-file]")].map((figure) => [figure.dataset.file, figure]));
  for (const { file, x, y, reach, names, components } of parts.filter(({ part }) => part === "figure")) {
    addLayer(figures.get(file), { x, y, reach, describe: (dot) => [names[dot]] });
    if (components) startComponents(figures.get(file), components);
  }
  const listings = parts.filter(({ part }) => part === "table").map((table) => new Listing(table, parts));
  if (listings.length) {
    const results = new Results(listings);
    for (const listing of listings) listing.figures.forEach((dots) => results.link(figures.get(dots.file), listing, dots));
  }
  update();
  document.body.classList.add("ready");
}

start().catch((error) => {
  const problem = "This browser cannot unpack the page's tables. Open it in a newer one.";
  document.querySelector("h1").after(element("aside", problem, "warnings"));
  throw error;
});
