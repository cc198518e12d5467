// One panel as SVG, at the size of its holder, with a readout of the nearest point.

const LANE = 7; // the height of one series' crosses
const HAIR = 1.6; // between lines that are drawn apart
const REACH = 48; // of the pointer

/** `view` is the reader's choice: {x: which x axis, log: true, false, or null for each panel's own scale}. */
function drawPlot(holder, panel, legend, view) {
  const along = Math.min(view.x, panel.x.length - 1);
  const [xAxis, yAxis] = [panel.x[along], panel.y.find((axis) => axis.log === view.log) ?? panel.y[0]];
  const shown = panel.series.filter((series) => legend[series.key].shown).sort((a, b) => a.key - b.key);
  const crossed = shown.filter((series) => series.crosses.length);

  const width = holder.clientWidth;
  const top = 30 + (crossed.length ? LANE * (crossed.length + 1) : 0);
  const widest = Math.max(crossed.length ? panel.crosses.length : 4, ...yAxis.ticks.map(([, text]) => text.length));
  const box = { left: 10 + 6.6 * widest, right: width - 14, top, bottom: top + Math.min(340, Math.max(210, width / 2)) };
  const frame = { ...box, x: scale(xAxis, box.left, box.right), y: scale(yAxis, box.bottom, box.top) };

  holder.replaceChildren();
  const label = `${yAxis.label} against ${xAxis.label}. Arrow keys read the values.`;
  const root = svg(holder, "svg", { viewBox: `0 0 ${width} ${box.bottom + 44}`, role: "img", "aria-label": label, tabindex: 0 });
  drawAxes(root, frame, xAxis, yAxis);
  // A nested svg clips what runs out of view.
  const [x, y, w, h] = [box.left - 5, box.top - 5, box.right - box.left + 10, box.bottom - box.top + 10];
  const area = svg(root, "svg", { x, y, width: w, height: h, viewBox: `${x} ${y} ${w} ${h}` });

  const lines = shown.map((series, i) => {
    const lift = panel.apart ? HAIR * (i - (shown.length - 1) / 2) * Math.min(1, 10 / shown.length) : 0;
    const placed = (values) => values.map((value, j) => [frame.x(series.x[along][j]), frame.y(value) + lift]);
    const key = legend[series.key];
    drawSeries(area, frame, series, key, placed);
    const points = placed(series.y).map((at, j) => ({ at, key, series, x: series.x[along][j], index: j }));
    return points.filter(({ at }) => at[0] >= x && at[0] <= x + w && at[1] >= y && at[1] <= y + h);
  });
  crossed.forEach((series, lane) => {
    const d = series.crosses.map((value) => `M${frame.x(value) - 3} ${27 + lane * LANE}l6 6m0-6l-6 6`).join("");
    svg(inked(root, legend[series.key]), "path", { class: "line", d, "stroke-width": 1.4 });
  });
  if (crossed.length) svg(root, "text", { class: "end", x: box.left - 7, y: (top + 24) / 2 }, panel.crosses);
  drawNotes(root, frame, panel);
  addReadout(holder, root, lines.filter((line) => line.length), xAxis, yAxis);
}

function drawAxes(root, { left, right, top, bottom, x, y }, xAxis, yAxis) {
  for (const [value, text] of xAxis.ticks) {
    svg(root, "path", { class: "grid", d: `M${x(value)} ${top}V${bottom + 4}` });
    svg(root, "text", { class: "middle", x: x(value), y: bottom + 18 }, text);
  }
  for (const [value, text] of yAxis.ticks) {
    svg(root, "path", { class: "grid", d: `M${left - 4} ${y(value)}H${right}` });
    svg(root, "text", { class: "end tick", x: left - 7, y: y(value) + 4 }, text);
  }
  svg(root, "path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` });
  svg(root, "text", { class: "title", x: 0, y: 15 }, yAxis.label);
  svg(root, "text", { class: "middle along", x: (left + right) / 2, y: bottom + 37 }, xAxis.label);
}

function drawSeries(area, frame, series, key, placed) {
  const group = inked(area, key);
  group.dataset.key = series.key;
  const points = placed(series.y);
  if (series.band.length) {
    const outline = [...placed(series.band[0]), ...placed(series.band[1]).reverse()];
    svg(group, "path", { class: "band", d: through(outline.filter(isDrawn)) });
  }
  if (key.joined) stroke(group, key, through(points));
  const drawn = points.filter(isDrawn);
  const spacing = key.joined ? Math.max(1, Math.floor(drawn.length / 8)) : 1;
  drawn.forEach((point, i) => {
    // Markers are staggered, so that equal curves both show.
    if ((key.marker || !key.joined) && i % spacing === series.key % spacing) marker(group, key, point);
    else if (series.dotted || drawn.length === 1) svg(group, "circle", { cx: point[0], cy: point[1], r: 2.2 });
  });
  for (const [cx, cy] of series.marked.map(([x, y]) => [frame.x(x), frame.y(y)]).filter(isDrawn)) {
    svg(group, "circle", { class: "chosen", cx, cy, r: 5.5 });
  }
}

function drawNotes(root, { left, right, top, bottom, x, y }, panel) {
  for (const guide of panel.guides) svg(root, "path", { class: "guide", d: `M${x(guide)} ${top}V${bottom}` });
  for (const level of panel.levels.filter((each) => y(each.y) >= top && y(each.y) <= bottom)) {
    svg(root, "path", { class: "guide", d: `M${left} ${y(level.y)}H${right}` });
    svg(root, "text", { x: left + 6, y: y(level.y) + 13 }, level.label); // below, where no curve goes
  }
  for (const point of panel.points.filter((each) => isDrawn([x(each.x), y(each.y)]))) {
    svg(root, "circle", { cx: x(point.x), cy: y(point.y), r: 3.5 });
    const at = { x: x(point.x) + (point.left ? -7 : 7), y: y(point.y) + (point.above ? -7 : 16) };
    svg(root, "text", { class: point.left ? "end" : "", ...at }, point.label);
  }
}

/** Fade every series but one; or none, if `key` is undefined. */
function stress(parent, key) {
  for (const group of parent.querySelectorAll("g[data-key]")) {
    group.classList.toggle("faded", key !== undefined && Number(group.dataset.key) !== key);
  }
}

function addReadout(holder, root, lines, xAxis, yAxis) {
  const ring = svg(root, "circle", { class: "ring", r: 0 });
  const tip = html(holder, "div", { class: "tip", role: "status" });

  function show(point) {
    tip.replaceChildren();
    ring.setAttribute("r", point ? 5 : 0);
    stress(root, point?.series.key);
    if (!point) return;
    const { at, key, series, index } = point;
    ring.setAttribute("transform", `translate(${at})`);
    swatch(tip, key);
    html(tip, "b", {}, key.label);
    html(tip, "div", {}, `${yAxis.label}: ${readable(series.y[index])}`);
    const edges = series.band.map((edge) => edge[index]).filter((edge) => edge !== null);
    if (edges[0] < edges[1]) html(tip, "div", {}, `band: ${edges.map(readable).join(" to ")}`);
    html(tip, "div", {}, `${xAxis.label}: ${readable(point.x)}`);
    tip.style.left = `${Math.max(0, Math.min(at[0] - tip.offsetWidth / 2, holder.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${at[1] > tip.offsetHeight + 14 ? at[1] - tip.offsetHeight - 14 : at[1] + 14}px`;
  }

  root.onpointermove = root.onpointerdown = (event) => {
    const { left, top } = root.getBoundingClientRect();
    const distance = ({ at }) => Math.hypot(at[0] + left - event.clientX, at[1] + top - event.clientY);
    const near = lines.flat().filter((point) => distance(point) < REACH);
    show(near.sort((a, b) => distance(a) - distance(b))[0]);
  };
  root.onpointerleave = (event) => event.pointerType === "touch" || show(); // a finger leaves as it lifts
  root.onblur = () => show();

  let [line, step] = [0, -1];
  root.onkeydown = (event) => {
    const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    if (!move || !lines.length) return show();
    event.preventDefault();
    line = (line + move[0] + lines.length) % lines.length;
    step = Math.max(0, Math.min(step + move[1], lines[line].length - 1));
    show(lines[line][step]);
  };
}
