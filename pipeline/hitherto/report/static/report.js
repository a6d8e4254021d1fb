"use strict";

const charts = [...document.querySelectorAll(".chart")];
const config = { responsive: true, displayModeBar: false };
Promise.all(
  charts.map((chart) => Plotly.newPlot(chart, { ...JSON.parse(chart.nextElementSibling.textContent), config })),
).then(() => (document.body.dataset.drawn = charts.length));

for (const card of document.querySelectorAll(".searchable")) {
  const rows = [...card.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  const [input, button, status] = ["input", "button", "[role=status]"].map((part) => card.querySelector(part));
  let limit = Number(card.dataset.firstRows);
  const show = () => {
    const query = input.value.trim().toLowerCase();
    let found = 0;
    rows.forEach((row, index) => (row.hidden = !texts[index].includes(query) || ++found > limit));
    status.textContent = `${Math.min(found, limit)} of ${found.toLocaleString("en")}${query ? " that match" : ""}`;
    button.hidden = found <= limit;
  };
  input.addEventListener("input", show);
  button.addEventListener("click", () => ((limit += 50), show()));
  show();
}

// Plotly draws to a width in pixels and is not told of the paper's, so charts take one that fits A4 and Letter.
const PRINTED_WIDTH = 640;
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((details) => (details.open = true));
  charts.forEach((chart) => Plotly.relayout(chart, { width: PRINTED_WIDTH }));
});
addEventListener("afterprint", () => {
  folded.forEach((details) => (details.open = false));
  charts.forEach((chart) => Plotly.relayout(chart, { width: null, autosize: true }));
});
