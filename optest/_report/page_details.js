// The panel beside the matrix: the findings that the filters leave, or all about the open cell.

const FINDINGS_AT_ONCE = 30;

function showOverview({ groups }) {
  const isShown = SHOWN_IF.get(state.show);
  const isOfItsKind = ({ status }) => ({ failing: isFault(status), waived: status === "waived" })[state.show];
  const findings = groups.flatMap(({ column, cells }) => findingsIn(column, (finding, part) => {
    const cell = cells.get(keyOf(finding.op, part.dtype));
    return cell && isShown(cell) && (isOfItsKind(finding) ?? true);
  }));
  fill("details",
    make("h2", {}, plural(findings.length, "finding")),
    !findings.length && faint("Choose a cell to see what was checked."),
    findingCards(findings),
    groups.map(unsupportedCard),
    data.runs.map(runCard));
}

function showCell(cell) {
  const { column, op, dtype, tallies, unfinished } = cell;
  const findings = findingsIn(column, (finding, part) => finding.op === op && part.dtype === dtype);
  const gap = "Unfinished: the run stopped early or a shard is missing, so cases may be absent here.";
  const title = make("h2", { tabIndex: -1 }, nameOf(cell));
  fill("details",
    make("div", { className: "heading" }, action("Close", closeCell), title),
    unfinished && make("p", { className: "problem" }, gap),
    findingCards(findings),
    tallies.map(tallyCard));
}

// Each with the first of its parts that is chosen, so that its example is in a dtype that is on show.
function findingsIn(column, isChosen) {
  const findings = column.findings.filter((finding) => wanted("check", finding.check));
  return findings
    .map((finding) => ({ column, finding, part: finding.parts.find((part) => isChosen(finding, part)) }))
    .filter(({ part }) => part);
}

function findingCards(findings) {
  const rank = ({ finding: { status } }) => (status === state.show ? -1 : data.severity.indexOf(status));
  const sorted = findings.toSorted((a, b) => rank(a) - rank(b));
  const rest = sorted.slice(FINDINGS_AT_ONCE);
  const more = action(`${number(rest.length)} more`, () => {
    const cards = present(findingCards(rest));
    more.replaceWith(...cards);
    cards[0].querySelector("button, summary").focus();
  });
  return [sorted.slice(0, FINDINGS_AT_ONCE).map(findingCard), rest.length && more];
}

function findingCard({ column, finding, part }) {
  const { op, check, status, needs } = finding;
  const whole = part.count < finding.count ? `, of ${number(finding.count)} in all` : "";
  const unlisted = part.count - part.cases.length;
  const cases = present([part.cases, unlisted && `and ${number(unlisted)} more, in the results file`]);
  const links = finding.parts.filter((other) => other !== part || !state.cell).map(({ dtype, count }) =>
    action(`${number(count)} in ${dtype}`, () => chooseCell({ column, op, dtype }, true)));
  return make("article", { className: "finding" },
    make("h3", {}, badge(status), present([`${op} ${check}`, part.symptom]).join(": ")),
    faint(`${column.title}, ${plural(part.count, "case")} in ${part.dtype}${whole}`),
    make("p", { className: "cause" }, needs[0].toUpperCase() + needs.slice(1)),
    exampleOf(part.example, part.planned && "Found by experiment, not a planned case: "),
    part.planned && folded("A planned case", exampleOf(part.planned)),
    folded(`Cases in ${part.dtype}`, make("pre", { className: "cases" }, cases.join("\n"))),
    part.smaller && faint(`A smaller case fails too: ${part.smaller}`),
    part.pattern && faint(`In other cases: ${part.pattern}`),
    links.length && make("div", { className: "links" }, links));
}

function exampleOf(example, origin) {
  return make("div", { className: "example" },
    faint(origin, make("code", {}, example.case)),
    example.text && make("pre", {}, example.text),
    example.map && errorMap(example),
    example.repro && command(example.repro),
    example.operands && folded("Its inputs", make("pre", { className: "operands" }, example.operands)));
}

function errorMap({ map, tensor }) {
  const [rows, columns] = [map.length, map[0].length];
  const side = Math.min(14, Math.floor(200 / columns), Math.floor(96 / rows));
  const squares = [...map.join("")].map((digit) =>
    make("i", { style: `--share: ${digit === "0" ? 0 : 28 + 8 * Number(digit)}%` }));
  const style = `grid-template: repeat(${rows}, ${side}px) / repeat(${columns}, ${side}px)`;
  const caption = `Where ${tensor ?? "it"} is wrong. The last axis runs across.`;
  const grid = make("div", { className: "map", style, role: "img", ariaLabel: caption }, squares);
  return make("figure", {}, grid, make("figcaption", {}, caption));
}

// Where the clipboard is closed to the page, the command is at least selected.
function command(text) {
  const words = make("code", {}, text);
  const copy = action("Copy", async () => {
    getSelection().selectAllChildren(words);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
  });
  return make("pre", { className: "command" }, copy, words);
}

function reasonLines(reasons) {
  return reasons.map(([status, count, text]) =>
    make("p", { className: "reason" }, make("b", {}, `${number(count)} ${spoken(status)}`), `: ${text}`));
}

function tallyCard(tally) {
  const closest = tally.budget && `The closest pass used ${percent(tally.budget)} of its budget: `;
  return make("article", { className: "tally" },
    make("h3", {}, tally.check, make("span", { className: "counts" }, inWords(tally))),
    tally.plots && sizePlots(tally),
    reasonLines(tally.reasons ?? []),
    closest && faint(closest, make("code", {}, tally.tightest)),
    Object.entries(tally.relaxed ?? {}).map(([why, count]) => faint(`${number(count)} relaxed by ${why}`)));
}

function unsupportedCard({ column, dtypes }) {
  const lacking = dtypes.filter((dtype) => column.unsupported[dtype]);
  return lacking.length && make("article", { className: "lacking" },
    make("h3", {}, `Not checked at all on ${column.title}`),
    lacking.map((dtype) => [make("h4", {}, dtype), reasonLines(column.unsupported[dtype])]));
}

function runCard({ title, facts }) {
  const lines = Object.entries(facts).map(([key, value]) => `${key} ${value}`);
  return folded(`Environment: ${title}`, make("pre", {}, lines.join("\n")));
}
