// The verdict, what is wrong with the run as a whole, and a card for each backend.

const PROBLEMS_AT_ONCE = 4;

function showHeader() {
  fill("verdict", data.verdict.headline);
  byId("verdict").classList.toggle("bad", data.verdict.bad);
  fill("problems", problemLines());
  fill("totals", data.columns.map(backendCard));
}

function problemLines() {
  const line = ({ text, serious }) => make("p", { className: serious ? "problem serious" : "problem" }, text);
  const fold = (problems, noun) => {
    const details = folded(plural(problems.length, noun), make("div", {}, problems.map(line)));
    details.className = problems.some((problem) => problem.serious) ? "problem serious" : "problem";
    return problems.length && details;
  };
  const others = data.problems.filter((problem) => !problem.stale);
  return [
    others.slice(0, PROBLEMS_AT_ONCE).map(line),
    fold(others.slice(PROBLEMS_AT_ONCE), "more problem"),
    fold(data.problems.filter((problem) => problem.stale), "stale waiver"),
  ];
}

function backendCard(column) {
  const total = sum(column.tallies);
  const piece = (className, share) => make("i", { className, style: `flex-grow: ${share}` });
  const pieces = statusesIn(total.counts).map((status) => piece(status, total.counts[status]));
  if (column.gap) {
    // The file does not say how many results are missing, so each unfinished cell counts as an average one.
    const results = Object.values(total.counts).reduce((a, b) => a + b, 0);
    const cells = new Set(column.tallies.map((tally) => keyOf(tally.op, tally.dtype))).size;
    pieces.push(piece("unfinished", (results / cells) * column.unfinished.length || 1));
  }
  const lacks = column.dtypes.filter((dtype) => column.unsupported[dtype]).map((dtype) => data.dtypes[dtype]);
  const className = isFailing(total) ? "failing" : column.gap || !total.counts.pass ? "wanting" : "";
  return make("div", { className },
    make("h3", {}, column.title, column.gap && make("span", { className: "gap" }, column.gap)),
    make("div", { className: "bar" }, pieces),
    faint(inWords(total) || "no results", lacks.length && `; nothing in ${lacks.join(", ")}`));
}
