// The matrix of ops by backend and dtype, and the parts of it that the accuracy plot shares.

const LEVELS = [0.1, 0.25, 0.5];
const cellOfButton = new WeakMap();

function cellButton(cell, className, ...children) {
  const title = `${nameOf(cell)}: ${inWords(cell)}`;
  const button = make("button", { className: `cell ${className}`, title, tabIndex: -1 }, children);
  button.ariaLabel = title;
  cellOfButton.set(button, cell);
  return button;
}

// Every status that needs attention gets its own mark and count, so that none hides behind a worse one.
function matrixButton(cell) {
  const { status, counts, budget, unfinished } = cell;
  const marked = statusesIn(counts).filter((one) => one in MARKS);
  const parts = marked.map((one) => [one, `${MARKS[one]} ${number(counts[one])}`]);
  if (unfinished) parts.push(["unfinished", "…"]);
  if (parts.length === 1) return cellButton(cell, ...parts[0]);
  if (parts.length) {
    return cellButton(cell, "mixed", parts.map(([className, words]) => make("span", { className }, words)));
  }
  if (status !== "pass") return cellButton(cell, status, status === "unsupported" ? "–" : "?");
  const level = LEVELS.filter((step) => budget >= step - 0.005).length; // As it is rounded.
  const className = `pass level${level}${hasGaps(cell) ? " partly" : ""}`;
  return cellButton(cell, className, budget ? percent(budget) : "✓");
}

// The op's name stays in view, so it tells of failures that are scrolled out of it.
function opRow(op, groups, ...entries) {
  const cells = groups.flatMap(({ cells, dtypes }) => dtypes.map((dtype) => cells.get(keyOf(op, dtype))));
  const className = { 3: "failing", 2: "wanting" }[Math.max(...present(cells).map(urgencyOf))] ?? "";
  return make("tr", {}, make("th", { scope: "row", className }, op), entries);
}

function backendHeading({ column, cells }, colSpan) {
  const className = [...cells.values()].some(isFailing) ? "backend failing" : "backend";
  return make("th", { colSpan, className, scope: "col", title: column.title }, column.title);
}

function tableOf(className, headings, rows) {
  const head = make("thead", {}, headings.map((own) => make("tr", {}, make("th"), own)));
  return make("table", { className }, head, make("tbody", {}, rows));
}

function matrixTable({ ops, groups }) {
  const slots = groups.flatMap(({ column, cells, dtypes }) => dtypes.map((dtype, place) => {
    const className = present([!place && "first", column.unsupported[dtype] && "lacking"]).join(" ");
    return { cells, dtype, className };
  }));
  const dtypes = slots.map(({ dtype, className }) =>
    make("th", { className, scope: "col", title: dtype }, data.dtypes[dtype]));
  const rows = ops.map((op) => opRow(op, groups, slots.map(({ cells, dtype, className }) => {
    const cell = cells.get(keyOf(op, dtype));
    return make("td", { className }, cell && matrixButton(cell));
  })));
  return tableOf("", [groups.map((group) => backendHeading(group, group.dtypes.length)), dtypes], rows);
}

// Only the marks that this run has.
function matrixLegend() {
  const { counts } = sum(data.columns.flatMap((column) => column.tallies));
  const marks = { ...MARKS, inconclusive: "?", unsupported: "–" };
  const levels = [0, ...LEVELS].map((step, level) =>
    make("i", { className: `pass level${level}` }, percent(step)));
  return [
    make("span", {}, levels, "of budget used"),
    swatch("pass partly", "✓", "partly checked"),
    statusesIn(counts).map((status) => marks[status] && swatch(status, marks[status], spoken(status))),
    data.columns.some((column) => column.unfinished.length) && swatch("unfinished", "…", "unfinished"),
  ];
}
