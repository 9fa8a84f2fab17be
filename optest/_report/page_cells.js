// The cells of each column, and which of them the filters leave.

const data = JSON.parse(byId("data").textContent);
const state = {}; // The value of each filter, and the open cell as `cell` and `on`. The address holds it.

const MARKS = { error: "E", crash: "!", timeout: "◷", fail: "✕", not_run: "⊘", waived: "~" };
const isFault = (status) => data.failing.includes(status);
const isFailing = (cell) => isFault(cell.status);
const hasGaps = ({ counts, unfinished }) =>
  Boolean(unfinished || counts.unsupported || counts.not_run || counts.inconclusive);
const SHOWN_IF = new Map([
  ["", () => true],
  ["failing", isFailing],
  ["waived", (cell) => cell.counts.waived],
  ["tight", (cell) => cell.budget > 0.5],
  ["gaps", hasGaps],
]);

const statusesIn = (counts) => data.severity.filter((status) => counts[status]);
const wanted = (name, value) => !state[name] || state[name] === value;
const keyOf = (op, dtype) => `${op}/${dtype}`;
const nameOf = ({ op, dtype, column }) => `${op} in ${dtype} on ${column.title}`;

function inWords({ counts, unfinished }) {
  const words = statusesIn(counts).map((status) => `${number(counts[status])} ${spoken(status)}`);
  return present([words, unfinished && "unfinished"]).join(", ");
}

function sum(tallies) {
  const counts = {};
  let budget = 0;
  for (const tally of tallies) {
    for (const status in tally.counts) counts[status] = (counts[status] ?? 0) + tally.counts[status];
    budget = Math.max(budget, tally.budget ?? 0);
  }
  return { tallies, counts, budget, status: statusesIn(counts)[0] };
}

function cellsOf(column) {
  const tallies = column.tallies.filter((tally) => wanted("check", tally.check));
  const cells = new Map();
  for (const [key, own] of Map.groupBy(tallies, (tally) => keyOf(tally.op, tally.dtype))) {
    cells.set(key, { column, op: own[0].op, dtype: own[0].dtype, ...sum(own) });
  }
  for (const [op, dtype] of column.unfinished) {
    const key = keyOf(op, dtype);
    cells.set(key, { column, op, dtype, ...sum([]), ...cells.get(key), unfinished: true });
  }
  return cells;
}

// A glob must match the whole name, as after --op. Other words may match any part of it.
function opMatcher(search) {
  const words = search.trim().toLowerCase();
  if (!/[*?[]/.test(words)) return (op) => op.toLowerCase().includes(words);
  const source = words.replace(/\[(!?)([\w-]+)\]|\*+|\W/g, (token, not, set) => {
    if (set) return `[${not ? "^" : ""}${set}]`;
    return token[0] === "*" ? ".*" : token === "?" ? "." : `\\${token}`;
  });
  try {
    const glob = new RegExp(`^${source}$`, "is");
    return (op) => glob.test(op);
  } catch {
    return () => false; // A range that runs backwards.
  }
}

// The ops to show, worst first, and for each column the dtypes and cells that those ops have.
function selection() {
  const isWanted = opMatcher(state.op);
  const isShown = SHOWN_IF.get(state.show) ?? (() => false);
  const urgency = new Map();
  const groups = data.columns.filter((column) => wanted("backend", column.title)).map((column) => {
    const cells = [...cellsOf(column).values()];
    return { column, own: cells.filter((cell) => isWanted(cell.op) && wanted("dtype", cell.dtype)) };
  });
  for (const cell of groups.flatMap((group) => group.own).filter(isShown)) {
    urgency.set(cell.op, Math.max(urgency.get(cell.op) ?? 0, urgencyOf(cell)));
  }
  const ops = [...urgency.keys()].sort((a, b) => urgency.get(b) - urgency.get(a) || a.localeCompare(b));
  const columns = groups.map(({ column, own }) => {
    const shown = own.filter((cell) => urgency.has(cell.op));
    const dtypes = column.dtypes.filter((dtype) => shown.some((cell) => cell.dtype === dtype));
    return { column, dtypes, cells: new Map(shown.map((cell) => [keyOf(cell.op, cell.dtype), cell])) };
  });
  return { ops, groups: columns.filter((group) => group.dtypes.length) };
}

function urgencyOf(cell) {
  if (isFailing(cell)) return 3;
  if (cell.unfinished || cell.status === "not_run") return 2;
  return cell.status === "unsupported" ? 0 : 1;
}

function openCell() {
  const column = data.columns.find((one) => one.title === state.on);
  return column && cellsOf(column).get(state.cell);
}
