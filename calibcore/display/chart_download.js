// "Download figure": a PNG or SVG made in the browser, on white whatever the theme.

const DPI = 300;
const PIXELS_PER_MM = 96 / 25.4;
const INK = "#1f242b";
const FAMILY = "Arial, Helvetica, sans-serif";
// The pixels that an axis's ticks and title take.
const BELOW_AXIS = 50;
const boxHeight = (lines) => 13 * lines.length + 18;

// Plotly reads tags and entities in any text.
const asText = (text) => text.replace(/[&<>$]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function arrow() {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 12 12");
  path.setAttribute("d", "M6 0v8M2.5 5 6 8.5 9.5 5M1 11.2h10");
  path.style = "fill: none; stroke: currentColor; stroke-width: 1.4";
  svg.append(path);
  return svg;
}

// Plotly does not wrap, so the lines are broken here.
function wrapped(text, size, width) {
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: `${size}px ${FAMILY}` });
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && ruler.measureText(longer).width < width - 24) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.map(asText);
}

// The title and the statistics get margins of their own, so that neither covers anything.
function forPaper(chart, title, statistics, { width, height }) {
  const layout = structuredClone(chart.layout);
  const axis = { gridcolor: "#e4e7eb", zeroline: false, automargin: true, title: { standoff: 8 } };
  Object.assign(layout, {
    template: { layout: { xaxis: axis, yaxis: axis } },
    font: { family: FAMILY, size: 11, color: INK },
    paper_bgcolor: "#fff",
    plot_bgcolor: "#fff",
    legend: { ...layout.legend, bgcolor: "rgba(0,0,0,0)", font: { size: 10 }, tracegroupgap: 0 },
  });
  // Panels have their names under the legend, which takes more lines in a narrow figure.
  if (layout.legend.yref === "container" && width < 560) layout.margin.t += 34;
  if (title) {
    const lines = wrapped(title, 13, width);
    const tall = 17 * lines.length + 8;
    // Plotly hangs one line from its top, but several from the first one's baseline.
    const pad = { t: lines.length > 1 ? 18 : 9 };
    layout.title = { text: lines.join("<br>"), font: { size: 13 }, x: 0.5, y: 1, yanchor: "top", pad };
    // Hung from the title, a legend pushes the plot down by as many lines as it takes.
    Object.assign(layout.legend, { yref: "container", y: 1 - tall / height, yanchor: "top" });
    layout.margin.t += tall;
  }
  if (statistics.length) {
    const lines = statistics.flatMap((line) => wrapped(line, 10, width - layout.margin.l));
    const place = { xref: "paper", yref: "paper", x: 0, y: 0, xanchor: "left", yanchor: "top", yshift: -BELOW_AXIS };
    const box = { bordercolor: "#c9ced6", borderpad: 5, font: { size: 10 }, align: "left", showarrow: false };
    (layout.annotations ??= []).push({ ...place, ...box, text: lines.join("<br>") });
    layout.margin.b = BELOW_AXIS + boxHeight(lines);
  }
  return { data: structuredClone(chart.data), layout };
}

// A PNG states its resolution in a pHYs chunk, which a canvas does not write.
function withResolution(png) {
  const chunk = new DataView(new ArrayBuffer(21));
  const perMetre = Math.round(DPI / 0.0254);
  [9, 0x70485973, perMetre, perMetre].forEach((value, index) => chunk.setUint32(4 * index, value));
  chunk.setUint8(16, 1);
  let crc = ~0;
  for (const byte of new Uint8Array(chunk.buffer, 4, 13)) {
    crc ^= byte;
    for (let bit = 0; bit !== 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  chunk.setUint32(17, ~crc);
  const afterHeader = 33;
  return [png.subarray(0, afterHeader), chunk, png.subarray(afterHeader)];
}

async function save(figure, format, name, size) {
  const scale = format === "png" ? DPI / 96 : 1;
  const image = await Plotly.toImage(figure, { format, scale, ...size, imageDataOnly: true });
  const parts = format === "svg" ? [image] : withResolution(Uint8Array.from(atob(image), (c) => c.charCodeAt(0)));
  const href = URL.createObjectURL(new Blob(parts));
  element("a", { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function ask(chart, name) {
  // The listed statistics are the page's, so they do not describe a chart that has moved on.
  const holder = chart.closest(".is-ahead") ? null : chart.closest("figure, .st-key-diagram");
  const listed = holder?.querySelector(".figure-statistics");
  const statistics = [...(listed?.children ?? [])].map((line) => line.textContent);
  const millimetres = (value) => element("input", { type: "number", min: 60, max: 500, required: true, value });
  const title = element("input", { maxLength: 120 });
  const [width, height] = [170, Math.min(Math.max(Math.round(chart.clientHeight / 3.3), 60), 500)].map(millimetres);
  const boxed = element("input", { type: "checkbox" });
  const forBox = Math.round(boxHeight(statistics) / PIXELS_PER_MM);
  boxed.onchange = () => (height.valueAsNumber += boxed.checked ? forBox : -forBox);
  const form = element(
    "form",
    { method: "dialog" },
    element("strong", { className: "wide" }, "Download figure"),
    element("label", { className: "wide" }, "Title", title),
    element("label", {}, "Width, mm", width),
    element("label", {}, "Height, mm", height),
    ...(statistics.length ? [element("label", { className: "wide" }, boxed, " With a box of statistics")] : []),
    element("button", { value: "png" }, `PNG, ${DPI} dpi`),
    element("button", { value: "svg" }, "SVG"),
    element("button", { type: "button", className: "wide", onclick: () => dialog.close() }, "Cancel"),
  );
  const dialog = element("dialog", { className: "figure-dialog" }, form);
  dialog.onclose = () => {
    dialog.remove();
    if (!dialog.returnValue) return;
    const size = { width: width.value * PIXELS_PER_MM, height: height.value * PIXELS_PER_MM };
    save(forPaper(chart, title.value.trim(), boxed.checked ? statistics : [], size), dialog.returnValue, name, size);
  };
  document.body.append(dialog);
  dialog.showModal();
}

function downloadButton(chart, name) {
  const properties = { className: "download-figure", ariaLabel: "Download figure", onclick: () => ask(chart, name) };
  return element("button", properties, arrow(), element("span", {}, " Download figure"));
}
