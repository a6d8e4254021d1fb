// The page's state is in its address, so that Back, a reload and a copied link all keep it. Actions only change the
// address, and `show` makes the page agree with it.
const state = () => new URLSearchParams(location.hash.slice(1));
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function change(settings, isStep = false) {
  const next = state();
  for (const [name, values] of Object.entries(settings)) {
    next.delete(name);
    for (const value of [values].flat()) if (value !== "") next.append(name, value);
  }
  if (isStep) history.pushState({ isStep }, "", `#${next}`);
  else history.replaceState(history.state, "", `#${next}`);
  show();
}

// Charts

async function draw(chart, figure) {
  await Plotly.newPlot(chart, { ...figure, config: { responsive: true, displayModeBar: false } });
  chart.on("plotly_afterplot", () => thinLabels(chart));
  thinLabels(chart);
}

// Plotly chooses its ticks without measuring their labels, which on a phone would overprint.
function thinLabels(chart) {
  const labels = all(".xtick text", chart).map((label) => ({ label, box: label.getBoundingClientRect() }));
  labels.sort((a, b) => a.box.left - b.box.left);
  let step = 1;
  while (labels.some(({ box }, at) => labels[at + step]?.box.left < box.right + 6)) step++;
  labels.forEach(({ label }, at) => (label.style.visibility = at % step ? "hidden" : ""));
}

// An entity's own view

const dialog = document.querySelector("dialog");
let views;

function unpacked() {
  const bytes = Uint8Array.from(atob(document.querySelector("#views").textContent), (byte) => byte.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const entityOf = (link) => new URLSearchParams(link.hash.slice(1)).getAll("id");

async function showEntity() {
  const isOpen = () => dialog.open && dialog.dataset.entity === JSON.stringify(state().getAll("id"));
  if (!state().has("id")) return dialog.close();
  const { entities, blocks } = await (views ??= unpacked());
  const key = JSON.stringify(state().getAll("id"));
  const number = entities.findIndex((ids) => JSON.stringify(ids) === key);
  if (number < 0 || isOpen()) return;
  dialog.dataset.entity = key;
  dialog.querySelector("h2").textContent = entities[number].join(" / ");
  dialog.querySelector(".lines").replaceChildren(...all("main .searchable").flatMap((list) => ownLines(list, key)));
  dialog.showModal();
  dialog.scrollTop = 0;
  const own = JSON.parse(JSON.stringify(blocks, (_, value) => (value?.each ? value.each[number] : value)));
  const cards = all(".own > .card", dialog).map((card, at) => [card, own[at]]);
  for (const [card, { data, 0: cells }] of cards) card.hidden = !(cells?.length || data?.some(({ x }) => x.length));
  for (const [card, block] of cards) {
    if (!block.data) tables.get(card).fill(block);
    else if (!card.hidden) await draw(card.querySelector(".chart"), block);
  }
  dialog.dataset.drawn = key;
}

// A list's lines about one entity, under the name of the list's section.
function ownLines(list, key) {
  const isOwn = (link) => link && JSON.stringify(entityOf(link)) === key;
  const rows = tables.get(list).rows.filter((row) => isOwn(row.querySelector("a")));
  const card = document.querySelector("#lines").content.firstElementChild.cloneNode(true);
  const titles = [list.closest("section").querySelector("h2"), list.querySelector("h3")];
  [card.querySelector("h3").textContent, card.querySelector(".caption").textContent] = titles.map((h) => h.textContent);
  const head = card.querySelector("thead tr");
  for (const heading of all("th", list)) head.appendChild(heading.cloneNode()).append(heading.textContent);
  for (const row of rows) card.querySelector("tbody").appendChild(row.cloneNode(true)).hidden = false;
  return rows.length ? [card] : [];
}

function closeEntity() {
  if (history.state?.isStep) history.back();
  else change({ id: [] });
}

// Wiring

const tables = new Map(all("[data-table]").map((card) => [card, new Table(card)]));

function show() {
  for (const table of tables.values()) table.show();
  if (dialog) showEntity();
}

addEventListener("popstate", show);
addEventListener("click", (event) => {
  const link = event.target.closest("nav a, td a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.closest("main")) change({ id: entityOf(link) }, true);
  if (link.closest("nav")) {
    change({}, true);
    document.querySelector(link.hash).scrollIntoView();
  }
});
dialog?.querySelector(".close").addEventListener("click", closeEntity);
dialog?.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeEntity();
});

// Plotly draws to a width in pixels and is not told of the paper's, so charts take one that fits A4 and Letter.
const PRINTED_WIDTH = 640;
let folded = [];
addEventListener("beforeprint", () => {
  folded = all("details:not([open])");
  folded.forEach((details) => (details.open = true));
  all(".js-plotly-plot").forEach((chart) => Plotly.relayout(chart, { width: PRINTED_WIDTH }));
});
addEventListener("afterprint", () => {
  folded.forEach((details) => (details.open = false));
  all(".js-plotly-plot").forEach((chart) => Plotly.relayout(chart, { width: null, autosize: true }));
});

show();
const charts = all("main .chart");
Promise.all(charts.map((chart) => draw(chart, JSON.parse(chart.nextElementSibling.textContent)))).then(
  () => (document.body.dataset.drawn = charts.length),
);
