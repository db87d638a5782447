// Every chart, in the app and in the report. Python has drawn each stop of a chart's dials, so this
// only swaps what it was given, in place, and computes nothing.

// Plotly's own toolbar covers titles, saves in the page's theme, and can send a chart to its cloud.
const PLOTLY_CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
// A hand that has been still for this many milliseconds has stopped.
const REST = 250;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Chart {
  root = element("div", { className: "chart" });
  dials = element("div", { className: "chart-dials" });
  numbers = element("dl", { className: "chart-numbers" });
  plots = element("div", { className: "chart-plots" });
  words = element("div", { className: "chart-words" });
  // The JSON of each stop, by position.
  stops = new Map();
  // When the hand last moved a dial.
  movedAt = 0;
  onRest = () => {};
  onClick = null;

  constructor(name, parent) {
    this.name = name;
    this.root.append(this.plots, this.dials, this.numbers, this.words);
    parent.append(this.root);
    this.dials.oninput = () => this.follow();
    for (const type of ["pointerup", "focusout"]) this.dials.addEventListener(type, () => this.rest());
    this.resizing = new ResizeObserver(() => this.plots.clientWidth !== this.width && this.draw());
    this.resizing.observe(this.plots);
    // Plotly never hears of a touch, so a swipe scrolls the page; a tap still arrives as a click.
    this.plots.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  }

  // Puts the dials at `at`, which is where the rest of the page stands, and shows that stop.
  open({ dials, at, stop }) {
    if (JSON.stringify(dials) !== JSON.stringify(this.offered)) {
      this.dials.replaceChildren(...dials.map((dial, index) => this.dial(dial, index)));
    }
    this.offered = dials;
    this.home = at;
    this.stops.set(at, stop);
    [...this.dials.children].forEach((dial, index) => dial.turnTo(at.split("|")[index]));
    this.show(at);
  }

  // Takes lines of a position, a tab and a stop.
  stock(lines) {
    for (const line of lines.split("\n")) this.stops.set(...line.split("\t"));
    this.show(this.position);
  }

  get position() {
    return [...this.dials.children].map((dial) => dial.read()).join("|");
  }

  dial({ label, kind, values, labels }, index) {
    if (kind === "switch") {
      const name = `${this.name}-${index}`;
      const inputs = values.map((value) => element("input", { type: "radio", name, value }));
      const read = () => inputs.find((input) => input.checked).value;
      const turnTo = (value) => (inputs[values.indexOf(value)].checked = true);
      const choices = inputs.map((input, at) => element("label", {}, input, labels[at]));
      return element("div", { className: "chart-switch", role: "radiogroup", ariaLabel: label, read, turnTo }, ...choices);
    }
    const input = element("input", { type: "range", max: values.length - 1, ariaLabel: label });
    const shown = element("b");
    const read = () => values[input.value];
    const turnTo = (value) => (input.value = values.indexOf(value));
    const describe = () => (input.ariaValueText = shown.textContent = labels[input.value]);
    return element("label", { className: "chart-slider", read, turnTo, describe }, label, " ", shown, input);
  }

  follow() {
    this.movedAt = Date.now();
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.rest(), REST);
    this.show(this.position);
  }

  rest() {
    if (!this.resting) return;
    clearTimeout(this.resting);
    this.resting = null;
    this.onRest(this.position);
  }

  // Everything changes within one frame. A stop that has not arrived leaves the last one whole.
  show(at) {
    const stop = this.stops.get(at);
    if (!stop) return;
    this.root.classList.toggle("is-ahead", at !== this.home);
    for (const dial of this.dials.children) dial.describe?.();
    if (stop === this.stop) return;
    this.stop = stop;
    const { figures, numbers, notes, headline } = JSON.parse(stop);
    this.numbers.replaceChildren(...numbers.map(keyNumber));
    const heading = headline ? [element("h2", {}, headline)] : [];
    this.words.replaceChildren(...heading, ...notes.map((note) => element("p", {}, note)));
    this.draw(figures);
  }

  draw(figures = this.stop && JSON.parse(this.stop).figures) {
    if (!figures) return;
    while (this.plots.children.length > figures.length) this.removePlot();
    while (this.plots.children.length < figures.length) this.addPlot();
    this.width = this.plots.clientWidth;
    const style = getComputedStyle(this.root);
    this.ink = style.color;
    const font = { family: style.fontFamily, size: parseFloat(style.getPropertyValue("--chart-font")), color: this.ink };
    const hoverlabel = { font, bgcolor: style.getPropertyValue("--paper"), bordercolor: "#8a8f98" };
    figures.forEach(({ data, layout }, index) => {
      const plot = this.plots.children[index].firstChild;
      const look = {
        font: { ...font, ...layout.font },
        hoverlabel: { ...hoverlabel, ...layout.hoverlabel },
        width: plot.parentNode.clientWidth || undefined,
        height: this.height ?? layout.height,
      };
      const isNew = !plot.layout;
      Plotly.react(plot, data, { ...layout, ...look }, PLOTLY_CONFIG);
      if (isNew) plot.on("plotly_click", ({ points }) => this.click(points));
    });
  }

  matchTheme() {
    if (getComputedStyle(this.root).color !== this.ink) this.draw();
  }

  click(points) {
    const mark = points.find((point) => point.customdata !== undefined);
    if (!mark || this.stop !== this.stops.get(this.position)) return;
    this.rest();
    this.onClick?.(mark.customdata);
  }

  addPlot() {
    const plot = element("div", { role: "img", ariaLabel: this.name.replaceAll("-", " ") });
    this.plots.append(element("div", {}, plot, downloadButton(plot, this.name)));
  }

  removePlot() {
    Plotly.purge(this.plots.lastChild.firstChild);
    this.plots.lastChild.remove();
  }

  close() {
    clearTimeout(this.resting);
    this.resizing.disconnect();
    while (this.plots.lastChild) this.removePlot();
  }
}

function keyNumber({ label, value, notes, meaning }) {
  const term = element("dt", {}, label);
  if (meaning) Object.assign(term, { tabIndex: 0, ariaDescription: meaning });
  return element("div", {}, term, element("dd", {}, value), ...notes.map((note) => element("dd", {}, note)));
}
