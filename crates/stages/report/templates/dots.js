// Dots that answer to a pointer, a finger or the arrow keys.
//
// A figure has layers of dots. A layer has the dots' pixels `x` and `y`, the `reach` of the pointer, `describe(dot)`,
// which gives lines of text, and perhaps `choose(dot)`.

const layersOf = new WeakMap();
const tip = byId("tip");
let pointed = null;

function setLayers(figure, layers) {
  const drawing = figure.querySelector(".drawing");
  if (!layersOf.has(figure)) listen(figure, drawing);
  layersOf.set(figure, layers);
  const how = layers.some((layer) => layer.choose) ? ", and Enter shows a dot's row" : "";
  drawing.tabIndex = 0;
  drawing.setAttribute("role", "application");
  drawing.setAttribute("aria-label", `${figure.querySelector("h3").textContent}. The arrow keys go from dot to dot${how}.`);
}

const addLayer = (figure, layer) => setLayers(figure, [...(layersOf.get(figure) ?? []), layer]);

// One pass over the dots takes well under a millisecond, at the most that a page holds.
function nearest(figure, event) {
  const svg = figure.querySelector("svg");
  if (!svg) return null;
  const toPixels = svg.getScreenCTM().inverse();
  const { x: across, y: down } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPixels);
  const slack = event.pointerType === "touch" ? 2 * toPixels.a : 1;
  let [found, least] = [null, Infinity];
  for (const layer of layersOf.get(figure)) {
    const { x, y } = layer;
    let [best, limit] = [-1, Math.min(least, (slack * layer.reach) ** 2)];
    for (let dot = 0; dot < x.length; dot++) {
      const distance = (x[dot] - across) ** 2 + (y[dot] - down) ** 2;
      if (distance < limit) [best, limit] = [dot, distance];
    }
    if (best >= 0) [found, least] = [{ figure, layer, dot: best }, limit];
  }
  return found;
}

const isPointed = (target) => pointed !== null && target?.layer === pointed.layer && target.dot === pointed.dot;

function point(target, hint) {
  pointed?.ring.remove();
  pointed?.figure.classList.remove("choosing");
  pointed = target;
  tip.hidden = !target;
  if (!target) return;
  const { figure, layer, dot } = target;
  const look = { class: "pointed", r: 6, fill: "none", stroke: "#1c2430", "stroke-width": 1.5 };
  pointed.ring = svgElement(figure.querySelector("svg"), "circle", { cx: layer.x[dot], cy: layer.y[dot], ...look });
  figure.classList.toggle("choosing", Boolean(layer.choose));
  const [name, ...details] = layer.describe(dot);
  const lines = [...details, ...(layer.choose && hint ? [hint] : [])];
  tip.replaceChildren(element("strong", name), ...lines.map((line) => element("div", line)));
  placeTip();
}

function placeTip() {
  const GAP = 6;
  const ring = pointed.ring.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const left = Math.max(GAP, Math.min(ring.right + GAP, clientWidth - tip.offsetWidth - GAP));
  const fitsBelow = ring.bottom + GAP + tip.offsetHeight < clientHeight;
  tip.style.translate = `${left}px ${fitsBelow ? ring.bottom + GAP : ring.top - GAP - tip.offsetHeight}px`;
}

function choosePointed() {
  const { layer, dot } = pointed;
  if (!layer.choose) return;
  point(null);
  layer.choose(dot);
}

function listen(figure, drawing) {
  let isTouch = false;
  drawing.addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
  drawing.addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch") return;
    const target = nearest(figure, event);
    if (!isPointed(target)) point(target);
  });
  drawing.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && point(null));
  drawing.addEventListener("blur", () => pointed?.figure === figure && point(null));
  // A finger cannot hover, so its first tap names a dot and its second chooses it.
  drawing.addEventListener("click", ({ clientX, clientY }) => {
    // A click's place is rounded, so a mouse chooses the dot that it already names.
    if (!isTouch && pointed?.figure === figure) return choosePointed();
    const target = nearest(figure, { clientX, clientY, pointerType: isTouch ? "touch" : "mouse" });
    const isChosen = target && (!isTouch || isPointed(target));
    point(target, "Tap again to show its row");
    if (isChosen) choosePointed();
  });
  drawing.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (step) point(neighbour(figure, step), "Enter shows its row");
    else if (event.key === "Enter" && pointed?.figure === figure) choosePointed();
    else if (event.key === "Escape") point(null);
    else return;
    event.preventDefault();
  });
}

// The dot after or before the one that is pointed at. Rows of a table come strongest first.
function neighbour(figure, step) {
  const layers = layersOf.get(figure).filter((layer) => layer.x.length > 0);
  if (!layers.length) return null;
  if (pointed?.figure !== figure) return { figure, layer: layers[0], dot: 0 };
  const dot = pointed.dot + step;
  if (dot >= 0 && dot < pointed.layer.x.length) return { figure, layer: pointed.layer, dot };
  const layer = layers.at((layers.indexOf(pointed.layer) + step) % layers.length);
  return { figure, layer, dot: step > 0 ? 0 : layer.x.length - 1 };
}

document.addEventListener("scroll", () => pointed && placeTip(), { capture: true, passive: true });

// Rings these dots, each { x, y, name }, and names the first few. They are saved with the figure.
function mark(figure, dots) {
  const MOST_NAMED = 6;
  const svg = figure.querySelector("svg");
  svg?.querySelector(".marked")?.remove();
  const labels = [...figure.querySelectorAll(".label")];
  labels.forEach((label) => label.removeAttribute("visibility"));
  if (!svg || !dots.length) return;
  const group = svgElement(svg, "g", { class: "marked" });
  const named = [];
  for (const { x, y, name } of dots) {
    svgElement(group, "circle", { cx: x, cy: y, r: 6, fill: "#f0e442", "fill-opacity": 0.6, stroke: "#1c2430", "stroke-width": 1.8 });
    const covers = (other) => Math.abs(other.y - y) < 14 && Math.abs(other.x - x) < 120;
    if (named.length < MOST_NAMED && !named.some(covers)) named.push({ x, y, name });
  }
  for (const { x, y, name } of named) {
    const isLeft = x > 0.55 * svg.viewBox.baseVal.width;
    const place = { x: x + (isLeft ? -10 : 10), y: y + 4, "text-anchor": isLeft ? "end" : "start" };
    const look = { "font-weight": "bold", stroke: "#fff", "stroke-width": 5, "stroke-linejoin": "round", "paint-order": "stroke" };
    svgElement(group, "text", { ...place, ...look }, name.length > 32 ? `${name.slice(0, 16)}…${name.slice(-15)}` : name);
  }
  // The figure's own labels give way to these.
  const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const texts = [...group.querySelectorAll("text")];
  for (const label of labels) {
    const hides = (text) => text.textContent === label.lastChild.textContent || meet(text.getBBox(), label.getBBox());
    if (texts.some(hides)) label.setAttribute("visibility", "hidden");
  }
}
