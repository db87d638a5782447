for (const place of document.querySelectorAll(".drawing")) {
  // The diagram takes the room that is left on page one: 935 px fit a sheet of Letter or A4.
  const page = place.closest("#summary");
  if (page) place.style.setProperty("--room", `${935 - page.offsetHeight}px`);
  const chart = new Chart("figure", place);
  const opening = JSON.parse(place.querySelector("script").textContent);
  chart.open(opening);
  if (!opening.stock) continue;
  chart.stock(opening.stock);
  // The words on paper describe the bins that the report was made with.
  addEventListener("beforeprint", () => chart.open(opening));
}

// In the app's preview, a link to "#part" would load the app itself into the frame.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.onclick = (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  };
}

// A window narrower than the sheet shows it smaller, not cut off.
const fit = () => document.body.style.setProperty("--fit", Math.min(1, innerWidth / 720));
addEventListener("resize", fit);
fit();
