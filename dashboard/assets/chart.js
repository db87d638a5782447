// Joins `Chart` to Streamlit, which calls this again whenever a chart's data or the theme changes.
const charts = new Map();
// The latest stock of stops for each chart, which may arrive before the chart does.
const stocks = new Map();

function restock(name) {
  const [chart, stock] = [charts.get(name), stocks.get(name)];
  if (chart && stock?.edition === chart.edition) chart.stock(stock.lines);
}

export default async function ({ data, parentElement, setStateValue, setTriggerValue }) {
  if (data instanceof Uint8Array) {
    const text = new TextDecoder().decode(data);
    const [name, edition] = text.split("\n", 2);
    const stock = { edition, lines: text.slice(name.length + edition.length + 2) };
    stocks.set(name, stock);
    restock(name);
    return () => stocks.get(name) === stock && stocks.delete(name);
  }

  // Streamlit shows the error in the chart's place.
  await window.plotlyIsLoaded.catch(() => Promise.reject(new Error("Charts could not load. Reload the page.")));
  const chart = (parentElement.chart ??= new Chart(data.name, parentElement));
  charts.set(data.name, chart);
  chart.onRest = (at) => setStateValue("moved", { at, time: chart.movedAt });
  chart.onClick = (mark) => data.isClickable && setTriggerValue("click", { mark, at: chart.position, edition: chart.edition });
  chart.root.classList.toggle("is-clickable", data.isClickable);

  const isNewEdition = data.edition !== chart.edition;
  if (isNewEdition) chart.stops.clear();
  chart.edition = data.edition;
  // An answer to an earlier move must not pull the dials from under the hand.
  if (isNewEdition || data.heard >= chart.movedAt) {
    chart.movedAt = data.heard;
    chart.open(data);
  }
  if (isNewEdition) restock(data.name);
  chart.refit();

  return () => {
    chart.close();
    delete parentElement.chart;
    if (charts.get(data.name) === chart) charts.delete(data.name);
  };
}
