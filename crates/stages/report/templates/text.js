// Numbers and elements. Users' text only ever becomes text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

// The rule of `words::number`, so that a value reads the same in every table.
function number(value) {
  if (value === null) return "–";
  const size = Math.abs(value) * (1 + 1e-10);
  let text;
  if (size === 0) text = "0";
  else if (size < 1e-3 || size >= 1e9) text = size.toExponential(1).replace(".0e", "e").replace("+", "");
  else if (size >= 1e3) text = count(Math.round(Math.abs(value)));
  else text = String(Number(size.toPrecision(3)));
  return (value < 0 ? `-${text}` : text).replaceAll("-", "−");
}

function element(tag, text = "", className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function svgElement(parent, tag, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  if (text !== undefined) made.textContent = text;
  parent?.append(made);
  return made;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px Helvetica, Arial, sans-serif";
// With room for a wider font, on the machine where a saved figure is opened.
const textWidth = (text) => 1.12 * ruler.measureText(text).width;

// Lines of at most this width, broken after a space or a sign where they can be.
function wrap(text, width) {
  const lines = [""];
  for (const word of text.match(/[^ _,:/-]*[ _,:/-]*/g)) {
    for (const piece of textWidth(word) > width ? word : [word]) {
      if (lines.at(-1) && textWidth((lines.at(-1) + piece).trimEnd()) > width) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines;
}

// Text that `packing::Packed` wrote.
async function unpack(packed) {
  const inflate = (piece) => {
    const letters = atob(piece);
    const bytes = new Uint8Array(letters.length);
    for (let place = 0; place < bytes.length; place++) bytes[place] = letters.charCodeAt(place);
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  };
  const [decoder, pieces] = [new TextDecoder(), await Promise.all(packed.split(" ").map(inflate))];
  return pieces.map((piece) => decoder.decode(piece, { stream: true })).join("");
}
