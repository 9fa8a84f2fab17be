// The share of its budget that each op used, with a track for each backend and a dot for each dtype.

const HUES = 8;
const hasFailed = (cell) => isFailing(cell) || cell.tallies.some((tally) => tally.waivedFailure);
const isMeasured = (cell) => cell.budget > 0 || hasFailed(cell);

function accuracyPlot({ ops, groups }) {
  const cells = groups.flatMap((group) => [...group.cells.values()]).filter(isMeasured);
  if (!cells.length) return [faint("Nothing here used any of its budget."), []];
  const lanes = Object.keys(data.dtypes).filter((dtype) => cells.some((cell) => cell.dtype === dtype));
  const byOp = Map.groupBy(cells, (cell) => cell.op);
  const worst = (op) => Math.max(...byOp.get(op).map((cell) => (isFailing(cell) ? 2 : cell.budget)));
  const plotted = ops.filter((op) => byOp.has(op)).sort((a, b) => worst(b) - worst(a));
  const rows = plotted.map((op) => opRow(op, groups, groups.map((group) => {
    const own = present(lanes.map((dtype) => group.cells.get(keyOf(op, dtype))));
    return make("td", { className: "first" }, track(own.map((cell) => dot(cell, lanes))));
  })));
  const scales = groups.map(() => make("th", { className: "first" }, scale()));
  const table = tableOf("accuracy", [groups.map((group) => backendHeading(group, 1)), scales], rows);
  table.style.setProperty("--lanes", lanes.length);
  return [table, accuracyLegend(lanes, ops.length - plotted.length)];
}

const track = (dots) => make("div", { className: "track" }, dots);
const hueOf = (dtype) => `hue${Object.keys(data.dtypes).indexOf(dtype) % HUES}`;

function scale() {
  const tick = (share, words) => make("span", { style: `--share: ${share}` }, words);
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => tick(share, percent(share)));
  return make("div", { className: "scale" }, ticks, make("span", { className: "over" }, "fails"));
}

function dot(cell, lanes) {
  if (!hasFailed(cell) && !cell.counts.pass) return null;
  const className = hasFailed(cell) ? "over" : cell.unfinished || cell.counts.not_run ? "hollow" : "";
  const mark = hasFailed(cell) && (isFailing(cell) ? MARKS.fail : MARKS.waived);
  const button = cellButton(cell, `dot ${hueOf(cell.dtype)} ${className}`, mark);
  button.style = `--share: ${cell.budget}; --lane: ${lanes.indexOf(cell.dtype)}`;
  if (!mark) button.ariaLabel = button.title += `; ${percent(cell.budget)} of its budget`;
  return button;
}

function accuracyLegend(lanes, opsLeftOut) {
  return [
    make("span", {}, "The largest share of its budget that a case used:"),
    lanes.map((dtype) => swatch(`dot ${hueOf(dtype)}`, "", dtype)),
    make("span", {}, `${MARKS.fail} fails`),
    make("span", {}, `${MARKS.waived} fails, waived`),
    swatch("dot hollow", "", "not all run"),
    opsLeftOut && make("span", {}, `Left out: ${plural(opsLeftOut, "op")}, exact or unchecked`),
  ];
}
