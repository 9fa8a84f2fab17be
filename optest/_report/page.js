"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const FINDINGS_AT_ONCE = 30;
const MARKS = { fail: "✕", crash: "!", timeout: "!", error: "?", waived: "", not_run: "" };
const SHOWN_IF = {
  "": () => true,
  failing: (cell) => data.failing.includes(cell.status),
  waived: (cell) => cell.counts.waived,
  tight: (cell) => cell.budget > 0.5,
  gaps: (cell) => cell.counts.unsupported || cell.counts.not_run || cell.counts.inconclusive,
};

// Children that are strings become text nodes, so nothing from a backend is ever parsed as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const fill = (id, ...children) => document.getElementById(id).replaceChildren(...children.flat().filter(Boolean));
const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const statusesIn = (counts) => data.severity.filter((status) => counts[status]);
const inWords = (counts) => statusesIn(counts).map((s) => `${number(counts[s])} ${s.replace("_", " ")}`).join(", ");
const faint = (text) => make("p", { className: "faint" }, text);
const badge = (status) => make("span", { className: `badge ${status}` }, status.replace("_", " "));
const wanted = (name, value) => ["", value].includes(filters.elements[name].value);
const wantedOp = (op) => op.toLowerCase().includes(filters.elements.op.value.trim().toLowerCase());
const shownColumns = () => data.columns.filter((column) => wanted("backend", column.title));

function sum(tallies) {
  const counts = {};
  let budget = 0;
  for (const tally of tallies) {
    for (const status in tally.counts) counts[status] = (counts[status] ?? 0) + tally.counts[status];
    budget = Math.max(budget, tally.budget ?? 0);
  }
  return { tallies, counts, budget, status: statusesIn(counts)[0] };
}

function showHeader() {
  const cards = data.columns.map((column) => {
    const { counts } = sum(column.tallies);
    const parts = statusesIn(counts).map((s) => make("i", { className: s, style: `flex-grow: ${counts[s]}` }));
    const bar = make("div", { className: "bar" }, parts);
    return make("div", {}, make("h3", {}, column.title), bar, make("div", { className: "faint" }, inWords(counts)));
  });
  fill("totals", cards);
  fill("problems", data.problems.map((one) => make("p", { className: one.serious ? "serious" : "" }, one.text)));
  fill("verdict", data.verdict.headline);
  document.getElementById("verdict").classList.toggle("bad", data.verdict.bad);
}

function cellsOf(column) {
  const tallies = column.tallies.filter((t) => wantedOp(t.op) && wanted("check", t.check) && wanted("dtype", t.dtype));
  const groups = Map.groupBy(tallies, (tally) => `${tally.op} ${tally.dtype}`);
  return new Map([...groups].map(([key, own]) => [key, { column, op: own[0].op, dtype: own[0].dtype, ...sum(own) }]));
}

function cellButton(cell) {
  const { status, counts, budget } = cell;
  const level = [0.1, 0.25, 0.5].filter((step) => budget >= step).length;
  const plain = { pass: budget ? percent(budget) : "✓", unsupported: "–", inconclusive: "?" };
  const button = make("button", { className: status === "pass" ? `pass level${level}` : status });
  button.classList.toggle("partly", status === "pass" && Boolean(SHOWN_IF.gaps(cell)));
  button.textContent = plain[status] ?? `${MARKS[status]} ${counts[status]}`;
  button.title = `${cell.op}, ${cell.dtype}, ${cell.column.title}: ${inWords(counts)}`;
  button.onclick = () => {
    document.querySelector(".chosen")?.classList.remove("chosen");
    button.classList.add("chosen");
    showCell(cell);
  };
  return button;
}

function showMatrix() {
  const groups = shownColumns().map((column) => ({ column, cells: cellsOf(column) }));
  const cells = groups.flatMap((group) => [...group.cells.values()]);
  const ops = new Set(cells.filter(SHOWN_IF[filters.elements.show.value]).map((cell) => cell.op));
  const failingOps = new Set(cells.filter(SHOWN_IF.failing).map((cell) => cell.op));
  const slots = groups.flatMap((group) => {
    const hasRows = (dtype) => [...ops].some((op) => group.cells.has(`${op} ${dtype}`));
    group.dtypes = group.column.dtypes.filter(hasRows);
    return group.dtypes.map((dtype, place) => ({ cells: group.cells, dtype, className: place ? "" : "first" }));
  });
  const titles = groups.filter((group) => group.dtypes.length).map(({ column, dtypes }) =>
    make("th", { colSpan: dtypes.length, className: "first", title: column.title }, column.title));
  const dtypes = slots.map(({ dtype, className }) => make("th", { className, title: dtype }, data.dtypes[dtype]));
  const head = make("thead", {}, make("tr", {}, make("th"), titles), make("tr", {}, make("th"), dtypes));
  const rows = [...ops].sort((a, b) => failingOps.has(b) - failingOps.has(a) || a.localeCompare(b)).map((op) => {
    const own = slots.map(({ cells, dtype, className }) => {
      const cell = cells.get(`${op} ${dtype}`);
      return make("td", { className }, cell && cellButton(cell));
    });
    return make("tr", {}, make("th", { scope: "row" }, op), own);
  });
  fill("matrix", ops.size ? make("table", {}, head, make("tbody", {}, rows)) : faint("No op matches these filters."));
  return ops;
}

function errorMap(finding) {
  const [rows, columns] = [finding.map.length, finding.map[0].length];
  const side = Math.min(14, Math.floor(200 / columns), Math.floor(96 / rows));
  const squares = [...finding.map.join("")].map((digit) =>
    make("i", { style: `--share: ${digit === "0" ? 0 : 28 + 8 * Number(digit)}%` }));
  const style = `grid-template: repeat(${rows}, ${side}px) / repeat(${columns}, ${side}px)`;
  const caption = `Where ${finding.tensor || "it"} is wrong. The last axis runs across.`;
  return make("figure", {}, make("div", { className: "map", style, role: "img" }, squares), make("figcaption", {}, caption));
}

function command(text) {
  const copy = make("button", { className: "action" }, "Copy");
  const words = make("code", { style: "font: inherit" }, text);
  copy.onclick = async () => {
    getSelection().selectAllChildren(words);
    await navigator.clipboard?.writeText(text).then(() => (copy.textContent = "Copied"));
  };
  return make("pre", {}, copy, words);
}

function findingCard({ column, finding }) {
  const dtypes = Object.entries(finding.dtypes).map(([dtype, count]) => `${number(count)} ${dtype}`).join(", ");
  const listed = finding.cases.length < finding.count ? `${finding.cases.length} of the cases` : "The cases";
  return make("article", {},
    make("h3", {}, badge(finding.status), `${finding.op} ${finding.check}: ${finding.symptom}`),
    faint(`${column.title}, ${plural(finding.count, "case")}: ${dtypes}`),
    make("p", {}, finding.needs[0].toUpperCase() + finding.needs.slice(1)),
    make("pre", {}, [finding.message, finding.pattern, ...finding.also].filter(Boolean).join("\n") || finding.case),
    finding.map?.length && errorMap(finding),
    finding.repro && command(finding.repro),
    make("details", {}, make("summary", {}, listed), make("pre", {}, finding.cases.join("\n"))));
}

function findingCards(findings) {
  const cards = findings.slice(0, FINDINGS_AT_ONCE).map(findingCard);
  const rest = findings.slice(FINDINGS_AT_ONCE);
  const more = make("button", { className: "action" }, `${number(rest.length)} more`);
  more.onclick = () => more.replaceWith(...findingCards(rest));
  return rest.length ? [...cards, more] : cards;
}

function findingsIn(columns, isChosen) {
  const all = columns.flatMap((column) => column.findings.map((finding) => ({ column, finding })));
  const rank = ({ finding }) => data.severity.indexOf(finding.status);
  return all.filter(({ finding }) => wanted("check", finding.check) && isChosen(finding)).sort((a, b) => rank(a) - rank(b));
}

function tallyCard(tally) {
  return make("article", {},
    make("h3", {}, badge(statusesIn(tally.counts)[0]), tally.check),
    make("p", {}, inWords(tally.counts)),
    tally.budget && [faint(`The closest pass used ${percent(tally.budget)} of its budget:`), make("pre", {}, tally.tightest)],
    (tally.notes ?? []).map(([note, count]) => faint(`${number(count)} ${note}`)));
}

function showCell({ column, op, dtype, tallies }) {
  const findings = findingsIn([column], (finding) => finding.op === op && finding.dtypes[dtype]);
  const back = make("button", { className: "action", onclick: show }, "All findings");
  const title = make("h2", {}, `${op} in ${dtype} on ${column.title}`);
  fill("details", back, title, findingCards(findings), tallies.map(tallyCard));
  document.getElementById("details").scrollTop = 0;
}

function runCard({ title, facts }) {
  const lines = Object.entries(facts).map(([key, value]) => `${key} ${value}`);
  return make("details", {}, make("summary", {}, `Environment: ${title}`), make("pre", {}, lines.join("\n")));
}

function show() {
  const ops = showMatrix();
  const isChosen = (finding) => ops.has(finding.op) && Object.keys(finding.dtypes).some((d) => wanted("dtype", d));
  const findings = findingsIn(shownColumns(), isChosen);
  const hint = findings.length ? null : faint("Choose a cell to see what was checked.");
  fill("details", make("h2", {}, plural(findings.length, "finding")), hint, findingCards(findings), data.runs.map(runCard));
}

function setUpFilters() {
  const checks = new Set(data.columns.flatMap((column) => column.tallies.map((tally) => tally.check)));
  const choices = { backend: data.columns.map((column) => column.title), dtype: Object.keys(data.dtypes), check: [...checks] };
  for (const name in choices) filters.elements[name].append(...choices[name].map((value) => new Option(value, value)));
  // The address holds the filters, so that a view can be shared.
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const field = filters.querySelector(`[name="${CSS.escape(name)}"]`);
    if (field) field.value = value;
  }
  filters.onsubmit = (event) => event.preventDefault();
  filters.oninput = () => {
    show();
    history.replaceState(null, "", "#" + new URLSearchParams([...new FormData(filters)].filter(([, value]) => value)));
  };
  document.onkeydown = (event) => {
    if (event.key === "Escape") show();
    if (event.key !== "/" || event.target === filters.elements.op) return;
    event.preventDefault();
    filters.elements.op.focus();
  };
}

setUpFilters();
showHeader();
show();
