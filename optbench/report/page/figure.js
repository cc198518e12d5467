// A figure: its controls, its legend and its panels. Each is built when it first comes near the screen.

function button(parent, text, action) {
  const element = html(parent, "button", { type: "button" }, text);
  element.addEventListener("click", action);
  return element;
}

function buildFigure(figure) {
  if (figure.classList.contains("built")) return;
  figure.classList.add("built");
  const { legend, panels } = JSON.parse(figure.querySelector("script").textContent);
  const view = { x: 0, log: null };
  const [controls, keys, grid] = ["controls", "legend", "panels"].map((name) => html(figure, "div", { class: name }));
  figure.append(figure.querySelector("figcaption"));
  const holders = panels.map(() => html(grid, "div", { class: "panel" }));
  const switches = new Map(); // each button, and how to tell whether it is on

  function draw() {
    for (const [element, isOn] of switches) element.setAttribute("aria-pressed", isOn());
    if (grid.clientWidth) panels.forEach((panel, i) => drawPlot(holders[i], panel, legend, view));
  }

  function addSwitch(parent, text, isOn, change) {
    const element = button(parent, text, () => (change(), draw()));
    if (isOn) switches.set(element, isOn);
    return element;
  }

  const group = (label) => html(controls, "div", { role: "group", "aria-label": label });
  const timed = panels.find((panel) => panel.x.length > 1);
  if (timed) {
    const choices = group("Horizontal axis");
    timed.x.forEach((axis, i) => addSwitch(choices, axis.label.split(" ")[0], () => view.x === i, () => (view.x = i)));
  }
  const scalable = panels.find((panel) => panel.y.length > 1);
  if (scalable) {
    const isLog = () => view.log ?? scalable.y[0].log;
    addSwitch(group("Vertical axis"), "log scale", isLog, () => (view.log = !isLog()));
  }
  if (legend.length > 2) {
    const choices = group("Lines");
    const showing = (test) => () => legend.forEach((key, i) => (key.shown = test(i)));
    const first = legend.filter((key) => key.shown).length;
    if (first < legend.length) addSwitch(choices, `first ${first}`, null, showing((i) => i < first));
    addSwitch(choices, `all ${legend.length}`, null, showing(() => true));
    addSwitch(choices, "none", null, showing(() => false));
  }
  legend.forEach((key, i) => {
    const element = addSwitch(keys, "", () => key.shown, () => (key.shown = !key.shown));
    swatch(element, key);
    element.append(key.label);
    element.onpointerenter = () => stress(grid, key.shown ? i : undefined);
    element.onpointerleave = () => stress(grid);
  });

  let width = grid.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (width !== grid.clientWidth) requestAnimationFrame(draw);
    width = grid.clientWidth;
  }).observe(grid);
}

const figures = document.querySelectorAll("figure");
const nearby = new IntersectionObserver(
  (seen) => seen.filter((each) => each.isIntersecting).forEach((each) => buildFigure(each.target)),
  { rootMargin: "600px" },
);
figures.forEach((figure) => nearby.observe(figure));
addEventListener("beforeprint", () => figures.forEach((each) => each.closest("details:not([open])") || buildFigure(each)));
