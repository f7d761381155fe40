// The few kinds of figure that depend on what the reader chooses. They match those of `plot`.

const [INK, SOFT_INK] = ["#1c2430", "#48515e"];

class Chart {
  // With a legend of a factor's levels, if one is given.
  constructor(width, height, legend) {
    const look = { "font-family": "Helvetica,Arial,'Liberation Sans',sans-serif", "font-size": 12, fill: INK };
    this.svg = svgElement(null, "svg", look);
    svgElement(this.svg, "rect", { width: "100%", height: "100%", fill: "#fff" });
    Object.assign(this, { width, left: 56, right: width - 18, dots: { x: [], y: [], lines: [] }, taken: new Set() });
    this.top = this.drawLegend(legend);
    this.bottom = this.top + height;
  }

  add(tag, attributes, text) {
    return svgElement(this.svg, tag, attributes, text);
  }

  // Returns where the legend ends.
  drawLegend(factor) {
    const [ROW, MOST_ROWS] = [17, 8];
    let [x, y] = [this.left, 12];
    for (const [level, label] of (factor?.labels ?? []).entries()) {
      const room = 26 + textWidth(label);
      if (x + room > this.width && x > this.left) [x, y] = [this.left, y + ROW];
      if (y > MOST_ROWS * ROW) {
        this.add("text", { x, y: y + 4 }, "and others");
        break;
      }
      this.symbol(x + 5, y, 4, factor, level);
      this.add("text", { x: x + 14, y: y + 4 }, label);
      x += room;
    }
    return y + 14;
  }

  symbol(x, y, radius, factor, level) {
    const look = { fill: factor.colours[level], "fill-opacity": 0.88 };
    if (!factor.squares?.[level]) return this.add("circle", { cx: x, cy: y, r: radius, ...look });
    return this.add("rect", { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, ...look });
  }

  // The limits of an axis that holds these values, and its round ticks.
  static scale(values) {
    const seen = values.filter((value) => value !== null);
    const [least, most] = [Math.min, Math.max].map((end) => seen.reduce((a, b) => end(a, b), seen[0] ?? 0));
    const margin = most > least ? 0.07 * (most - least) : 0.5;
    const [low, high] = [least - margin, most + margin];
    const decade = 10 ** Math.floor(Math.log10((high - low) / 7));
    const step = decade * [1, 2, 5, 10].find((by) => by * decade >= (high - low) / 7);
    const first = Math.ceil(low / step);
    const decimals = Math.min(20, Math.max(0, -Math.floor(Math.log10(step))));
    const tick = (_, place) => [(first + place) * step, ((first + place) * step + 0).toFixed(decimals).replace("-", "−")];
    return { low, high, ticks: Array.from({ length: Math.floor(high / step) - first + 1 }, tick) };
  }

  // Each axis returns the function from a value to its pixel.
  uprightAxis(values, title) {
    const { low, high, ticks } = Chart.scale(values);
    const pixel = (value) => this.bottom - ((value - low) / (high - low)) * (this.bottom - this.top);
    for (const [value, label] of ticks) {
      this.add("path", { d: `M${this.left} ${pixel(value)}H${this.right}`, stroke: "#eceef1" });
      this.add("text", { x: this.left - 7, y: pixel(value) + 4, "text-anchor": "end", fill: SOFT_INK }, label);
    }
    this.add("path", { d: `M${this.left} ${this.top}V${this.bottom}H${this.right}`, fill: "none", stroke: "#6b7480" });
    const turn = `translate(15 ${(this.top + this.bottom) / 2}) rotate(-90)`;
    this.add("text", { transform: turn, "text-anchor": "middle", "font-size": 13 }, title);
    return pixel;
  }

  levelAxis(values, title) {
    const { low, high, ticks } = Chart.scale(values);
    const pixel = (value) => this.left + ((value - low) / (high - low)) * (this.right - this.left);
    for (const [value, label] of ticks) {
      this.add("path", { d: `M${pixel(value)} ${this.bottom}v4`, stroke: "#6b7480" });
      this.add("text", { x: pixel(value), y: this.bottom + 18, "text-anchor": "middle", fill: SOFT_INK }, label);
    }
    this.finishBelow(22, title);
    return pixel;
  }

  // A lane for each level of a factor. A name that a few lines cannot hold is shortened, and then turned.
  lanes(factor) {
    const [LINE, MOST_LINES, NARROWEST_WRAPPED] = [14, 4, 70];
    const lane = (this.right - this.left) / factor.levels.length;
    const centre = (level) => this.left + lane * (level + 0.5);
    const wrapped = (names) => (lane < 11 ? [] : names.map((name) => wrap(name, lane - 6)));
    const depth = (names) => Math.max(0, ...names.map((name) => name.length));
    const fits = (names) => depth(names) <= (lane < NARROWEST_WRAPPED ? 1 : MOST_LINES);
    const names = [wrapped(factor.levels)].find(fits) ?? wrapped(factor.labels);
    const [isLevel, lines] = [fits(names), depth(names)];
    names.forEach((name, level) => {
      const turn = `translate(${centre(level) + 4} ${this.bottom + 7}) rotate(-90)`;
      if (!isLevel) return this.add("text", { transform: turn, "text-anchor": "end", fill: SOFT_INK }, factor.labels[level]);
      const text = this.add("text", { y: this.bottom + 4, "text-anchor": "middle", fill: SOFT_INK });
      name.forEach((line) => svgElement(text, "tspan", { x: centre(level), dy: LINE }, line));
    });
    this.finishBelow(8 + (isLevel ? LINE * lines : Math.max(...factor.labels.map(textWidth))), factor.name);
    return { lane, centre };
  }

  finishBelow(depth, title) {
    const height = Math.ceil(this.bottom + depth + 24);
    this.add("text", { x: (this.left + this.right) / 2, y: height - 7, "text-anchor": "middle", "font-size": 13 }, title);
    const size = { width: this.width, height, viewBox: `0 0 ${this.width} ${height}` };
    for (const [name, value] of Object.entries(size)) this.svg.setAttribute(name, value);
  }

  // A sample, coloured by its level of a factor. Among very many, dots that would hide each other are drawn once.
  sample(x, y, factor, sample, lines) {
    const [many, level] = [factor.codes.length, factor.codes[sample]];
    const cell = Math.round(x / 3) * 1000 + Math.round(y / 3);
    if (many <= 2000 || !this.taken.has(cell)) {
      this.symbol(x, y, many > 2000 ? 1.8 : many > 100 ? 2.8 : 4, factor, level).classList.add("sample");
    }
    this.taken.add(cell);
    this.dots.x.push(x);
    this.dots.y.push(y);
    this.dots.lines.push(lines);
  }

  showIn(figure) {
    const { x, y, lines } = this.dots;
    figure.querySelector(".drawing").replaceChildren(this.svg);
    setLayers(figure, [{ x, y, reach: 10, describe: (dot) => lines[dot]() }]);
  }
}

// What stands for a factor where the sheet gives none.
function oneLevel(samples) {
  return { name: "", levels: ["All samples"], labels: ["All samples"], colours: ["#0072b2"], codes: samples.map(() => 0) };
}

// A sample's level of each of these factors that exists, as lines of text.
function levelsOf(sample, factors) {
  const line = ({ name, levels, codes }) => {
    const level = levels[codes[sample]];
    // A bare number or letter already has its column's name.
    return `${name}: ${level.startsWith(`${name} `) ? level.slice(name.length + 1) : level}`;
  };
  return [...new Set(factors.filter((factor) => factor?.name).map(line))];
}
