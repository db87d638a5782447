// Every chart, in the app and in the report. Python has drawn each stop of a chart's dials, so this
// only swaps what it was given, in place, and computes nothing.

// Plotly's own toolbar covers titles, saves in the page's theme, and can send a chart to its cloud.
const PLOTLY_CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
// A hand that has been still for this many milliseconds has stopped.
const REST = 250;
// Drawing a stop of this many characters ahead would hold up the hand.
const HEAVY = 60_000;
const MOST_SPARE_SHEETS = 60;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A dial is an element that can `read` its value and `turnTo` another.
function slider({ label, values, labels }) {
  const input = element("input", { type: "range", max: values.length - 1, ariaLabel: label });
  const shown = element("b");
  const read = () => values[input.value];
  const turnTo = (value) => (input.value = values.indexOf(value));
  const describe = () => (input.ariaValueText = shown.textContent = labels[input.value]);
  return element("label", { className: "chart-slider", read, turnTo, describe }, label, " ", shown, input);
}

function radioSwitch({ label, values, labels }, name) {
  const inputs = values.map((value) => element("input", { type: "radio", name, value }));
  const read = () => inputs.find((input) => input.checked).value;
  const turnTo = (value) => (inputs[values.indexOf(value)].checked = true);
  const choices = inputs.map((input, index) => element("label", {}, input, labels[index]));
  return element("div", { className: "chart-switch", role: "radiogroup", ariaLabel: label, read, turnTo }, ...choices);
}

function keyNumber({ label, value, notes, meaning }) {
  const term = element("dt", {}, label);
  if (meaning) Object.assign(term, { tabIndex: 0, ariaDescription: meaning });
  return element("div", {}, term, element("dd", {}, value), ...notes.map((note) => element("dd", {}, note)));
}

class Chart {
  root = element("div", { className: "chart" });
  dials = element("div", { className: "chart-dials" });
  numbers = element("dl", { className: "chart-numbers" });
  words = element("div", { className: "chart-words" });
  resizing = new ResizeObserver(() => this.refit());
  // A sheet holds the figures of one stop. `sheet` is on show, and the others are drawn ahead.
  sheets = [];
  sheet = this.newSheet();
  // The JSON of each stop, by position.
  stops = new Map();
  // When the hand last moved a dial.
  movedAt = 0;
  closing = new AbortController();
  onRest = () => {};
  onClick = () => {};

  constructor(name, parent) {
    this.name = name;
    this.root.append(this.sheet, this.dials, this.numbers, this.words);
    parent.append(this.root);
    this.dials.oninput = () => this.follow();
    for (const type of ["pointerup", "focusout"]) this.dials.addEventListener(type, () => this.rest());
    for (const type of ["pointerenter", "focusin"]) this.dials.addEventListener(type, () => this.drawAheadSoon());
    addEventListener("resize", () => this.refit(), { signal: this.closing.signal });
    // Plotly never hears of a touch, so a swipe scrolls the page; a tap still arrives as a click.
    this.root.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  }

  // Puts the dials at `at`, which is where the rest of the page stands, and shows that stop.
  open({ dials, at, stop }) {
    if (JSON.stringify(dials) !== JSON.stringify(this.offered)) {
      const build = (dial, index) => (dial.kind === "slider" ? slider(dial) : radioSwitch(dial, this.name + index));
      this.dials.replaceChildren(...dials.map(build));
    }
    this.offered = dials;
    this.home = at;
    this.stops.set(at, stop);
    [...this.dials.children].forEach((dial, index) => dial.turnTo(at.split("|")[index]));
    this.show();
  }

  // Takes lines of a position, a tab and a stop.
  stock(lines) {
    for (const line of lines.split("\n")) this.stops.set(...line.split("\t"));
    this.show();
  }

  get values() {
    return [...this.dials.children].map((dial) => dial.read());
  }

  get position() {
    return this.values.join("|");
  }

  follow() {
    this.movedAt = Date.now();
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.rest(), REST);
    this.show();
  }

  rest() {
    if (!this.resting) return;
    clearTimeout(this.resting);
    this.resting = null;
    this.onRest(this.position);
    this.drawAheadSoon();
  }

  // Everything changes within one frame. A stop that has not arrived leaves the last one whole.
  show() {
    const stop = this.stops.get(this.position);
    if (!stop) return;
    this.root.classList.toggle("is-ahead", this.position !== this.home);
    for (const dial of this.dials.children) dial.describe?.();
    if (stop !== this.stop) {
      this.stop = stop;
      const { numbers, notes, headline } = JSON.parse(stop);
      this.numbers.replaceChildren(...numbers.map(keyNumber));
      const heading = headline ? [element("h2", {}, headline)] : [];
      this.words.replaceChildren(...heading, ...notes.map((note) => element("p", {}, note)));
    }
    const ready = this.sheets.find((sheet) => sheet.stop === stop);
    if (!ready) this.draw(this.sheet, stop);
    else if (ready !== this.sheet) this.sheet.replaceWith((this.sheet = ready));
    this.drawAheadSoon();
  }

  // Plotly takes two or three frames to draw, so the stops one step away are drawn before they are asked for.
  // While a hand waits at the dials, so is every other stop that one of them can reach, nearest first.
  drawAhead() {
    const isHandWaiting = !this.resting && this.dials.matches(":hover, :focus-within");
    const reach = isHandWaiting ? Math.max(...this.offered.map(({ values }) => values.length)) : 1;
    const steps = Array.from({ length: reach }, (_, index) => [index + 1, -index - 1]).flat();
    const turned = (step) =>
      this.values.map((value, index, position) => {
        const { values } = this.offered[index];
        return this.stops.get(position.with(index, values[values.indexOf(value) + step]).join("|"));
      });
    const wanted = steps.flatMap(turned).filter((stop) => stop?.length < HEAVY);
    const missing = wanted.find((stop) => !this.sheets.some((sheet) => sheet.stop === stop));
    if (!missing || !this.root.isConnected) return;
    const spare = this.spareSheet(wanted);
    // Text can be measured only in the document.
    spare.style = `position: fixed; visibility: hidden; width: ${this.look.width}px`;
    this.root.append(spare);
    this.draw(spare, missing);
    spare.remove();
    spare.style = "";
    this.drawAheadSoon();
  }

  drawAheadSoon() {
    cancelAnimationFrame(this.nextFrame);
    clearTimeout(this.afterPaint);
    this.nextFrame = requestAnimationFrame(() => (this.afterPaint = setTimeout(() => this.drawAhead(), 16)));
  }

  // A style sheet may give `.chart-plots` a least height, which its figures then take.
  measure() {
    const style = getComputedStyle(this.sheet);
    const size = parseFloat(style.getPropertyValue("--chart-font"));
    const font = { family: style.fontFamily, size, color: style.color };
    const hoverlabel = { font, bgcolor: style.getPropertyValue("--paper"), bordercolor: "#8a8f98" };
    return { width: this.sheet.clientWidth, height: parseFloat(style.minHeight), font, hoverlabel };
  }

  // After a change of size or of theme, every sheet is out of date.
  refit() {
    const look = this.measure();
    if (!look.width || JSON.stringify(look) === JSON.stringify(this.look)) return;
    this.look = look;
    for (const sheet of this.sheets) sheet.stop = null;
    if (this.stop) this.draw(this.sheet, this.stop);
    this.drawAheadSoon();
  }

  draw(sheet, stop) {
    const { figures } = JSON.parse(stop);
    this.trim(sheet, figures.length);
    while (sheet.children.length < figures.length) {
      const plot = element("div", { role: "img", ariaLabel: this.name.replaceAll("-", " ") });
      sheet.append(element("div", {}, plot, downloadButton(plot, this.name)));
    }
    sheet.stop = stop;
    const { font, hoverlabel, height } = (this.look ??= this.measure());
    figures.forEach(({ data, layout }, index) => {
      const plot = sheet.children[index].firstChild;
      const look = {
        font: { ...font, ...layout.font },
        hoverlabel: { ...hoverlabel, ...layout.hoverlabel },
        width: plot.parentNode.clientWidth || undefined,
        height: height || layout.height,
      };
      const isNew = !plot.layout;
      Plotly.react(plot, data, { ...layout, ...look }, PLOTLY_CONFIG);
      if (isNew) plot.on("plotly_click", ({ points }) => this.click(points));
    });
  }

  click(points) {
    const mark = points.find((point) => point.customdata !== undefined);
    if (!mark || this.stop !== this.stops.get(this.position)) return;
    this.rest();
    this.onClick(mark.customdata);
  }

  // An outdated sheet, or else a new one while there is room, or else one that is not wanted soon.
  spareSheet(wanted) {
    const spares = this.sheets.filter((sheet) => sheet !== this.sheet && !wanted.includes(sheet.stop));
    const current = new Set(this.stops.values());
    const outdated = spares.find((sheet) => !current.has(sheet.stop));
    return outdated ?? (spares.length > MOST_SPARE_SHEETS ? spares[0] : this.newSheet());
  }

  newSheet() {
    this.sheets.push(element("div", { className: "chart-plots" }));
    this.resizing.observe(this.sheets.at(-1));
    return this.sheets.at(-1);
  }

  trim(sheet, count) {
    for (const holder of [...sheet.children].slice(count)) {
      Plotly.purge(holder.firstChild);
      holder.remove();
    }
  }

  close() {
    clearTimeout(this.resting);
    this.resizing.disconnect();
    this.closing.abort();
    this.root.remove();
    for (const sheet of this.sheets) this.trim(sheet, 0);
  }
}
