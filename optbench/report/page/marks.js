// The pieces that plots and legends are made of. Text only ever enters as a text node.

const LINE_WIDTH = 1.8;
const MARKERS = {
  square: "M-3-3h6v6h-6z",
  "triangle-up": "M0-4l4 7h-8z",
  diamond: "M0-5l5 5-5 5-5-5z",
  "triangle-down": "M0 4l4-7h-8z",
  cross: "M-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
  x: "M-4-2.5l1.5-1.5 2.5 2.5 2.5-2.5 1.5 1.5-2.5 2.5 2.5 2.5-1.5 1.5-2.5-2.5-2.5 2.5-1.5-1.5 2.5-2.5z",
  star: "M0-5l3 9-7.5-5.5h9l-7.5 5.5z",
  circle: "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
};

function added(parent, element, attributes = {}, text = "") {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const html = (parent, tag, ...rest) => added(parent, document.createElement(tag), ...rest);
const svg = (parent, tag, ...rest) => added(parent, document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

/** A group in the colour of a legend's key. The stylesheet picks the light or the dark one. */
function inked(parent, key) {
  const group = svg(parent, "g", { class: "ink" });
  group.style.setProperty("--light", key.colour);
  group.style.setProperty("--dark", key.dark);
  return group;
}

function stroke(parent, key, d) {
  const dashes = key.dashes.map((length) => length * LINE_WIDTH).join(" ") || "none";
  svg(parent, "path", { class: "line", d, "stroke-width": LINE_WIDTH, "stroke-dasharray": dashes });
}

function marker(parent, key, [x, y]) {
  svg(parent, "path", { d: MARKERS[key.marker ?? "diamond"], transform: `translate(${x} ${y})` });
}

function swatch(parent, key) {
  const group = inked(svg(parent, "svg", { width: 26, height: 12, "aria-hidden": true }), key);
  if (key.joined) stroke(group, key, "M0 6H26");
  if (key.marker || !key.joined) marker(group, key, [13, 6]);
}

const isDrawn = ([x, y]) => !isNaN(x + y);

/** A path through the points, with the pen lifted over those that are missing. */
function through(points) {
  const step = (point, i) => (i && isDrawn(points[i - 1]) ? "L" : "M") + point.map((each) => each.toFixed(1));
  return points.map((point, i) => (isDrawn(point) ? step(point, i) : "")).join("");
}

/** From values to pixels. NaN for a value that the axis cannot show. */
function scale(axis, from, to) {
  const warp = axis.log ? (value) => (value > 0 ? Math.log(value) : NaN) : (value) => value;
  const [low, high] = axis.limits.map(warp);
  // Browsers drop a path whose coordinates are astronomical, as a diverged run's are.
  const share = (value) => Math.max(-1e3, Math.min(1e3, (warp(value) - low) / (high - low)));
  return (value) => (value === null ? NaN : from + (to - from) * share(value));
}

function readable(value) {
  return value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e7) ? value.toExponential() : String(value);
}
