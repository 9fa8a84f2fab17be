// The view follows `state`, which the address holds, so that any view can be sent as a link.

const FILTERS = ["view", "op", "show", "backend", "dtype", "check"];
const fields = byId("filters").elements;
let shown; // What the filters leave.

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of [...FILTERS, "cell", "on"]) state[name] = given.get(name) ?? "";
  if (state.view !== "accuracy") state.view = "";
  for (const option of document.querySelectorAll("option.unknown")) option.remove();
  for (const name of FILTERS) {
    const [field, value] = [fields[name], state[name]];
    if (field.options && ![...field.options].some((option) => option.value === value)) {
      field.append(make("option", { className: "unknown", value }, value));
    }
    field.value = value;
  }
  showBoard();
  showDetails();
  document.querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function writeAddress() {
  const given = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  history.replaceState(null, "", `#${given}`);
}

function showBoard() {
  shown = selection();
  const drawn = () => (state.view ? accuracyPlot(shown) : [matrixTable(shown), matrixLegend()]);
  const nothing = data.columns.some((column) => column.dtypes.length)
    ? faint("No op matches these filters.", action("Show everything", () => (location.hash = "")))
    : faint("There are no results.");
  const [board, legend] = shown.ops.length ? drawn() : [nothing, []];
  fill("matrix", board);
  fill("legend", legend);
  setTabStop(byId("matrix").querySelector(".cell"));
}

function showDetails() {
  const cell = openCell();
  const isOpen = ({ column, op, dtype }) => column === cell.column && keyOf(op, dtype) === state.cell;
  const button = cell && [...document.querySelectorAll(".cell")].find((one) => isOpen(cellOfButton.get(one)));
  document.querySelector(".chosen")?.classList.remove("chosen");
  button?.classList.add("chosen");
  if (button) setTabStop(button);
  if (cell) showCell(cell);
  else showOverview(shown);
  document.body.classList.toggle("open", Boolean(cell));
  byId("details").scrollTop = 0;
  fill("notice", absences(cell).map((text) => make("p", { className: "problem serious" }, text)));
}

// What a link names that this report lacks.
function absences(cell) {
  const unknown = FILTERS.filter((name) => fields[name].selectedOptions?.[0].className === "unknown");
  const lines = unknown.map((name) => {
    const known = [...fields[name].options].filter((option) => option.value && !option.className);
    const noun = name === "show" ? "filter" : name;
    return `This report has no ${noun} “${state[name]}”. It has ${known.map((o) => o.value).join(", ")}.`;
  });
  if (state.cell && !cell) lines.push(`This report has no cell “${state.cell}” on “${state.on}”.`);
  return lines;
}

function chooseCell({ column, op, dtype }, takesFocus) {
  Object.assign(state, { cell: keyOf(op, dtype), on: column.title });
  writeAddress();
  showDetails();
  if (takesFocus) byId("details").querySelector("h2").focus();
  document.querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function closeCell() {
  Object.assign(state, { cell: "", on: "" });
  writeAddress();
  showDetails();
  tabStop()?.focus();
}

function onFilter() {
  for (const name of FILTERS) state[name] = fields[name].value;
  Object.assign(state, { cell: "", on: "" });
  writeAddress();
  showBoard();
  showDetails();
}

function setUp() {
  const checks = new Set(data.columns.flatMap((column) => column.tallies.map((tally) => tally.check)));
  const backends = data.columns.map((column) => column.title);
  const choices = { backend: backends, dtype: Object.keys(data.dtypes), check: [...checks] };
  for (const name in choices) fields[name].append(...choices[name].map((value) => new Option(value, value)));
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("filters").oninput = onFilter;
  byId("matrix").onclick = ({ target, detail }) => {
    const button = target.closest(".cell");
    button?.focus();
    if (button) chooseCell(cellOfButton.get(button), detail === 0); // A key made the click.
  };
  addEventListener("hashchange", readAddress);
}

setUp();
setUpKeys();
showHeader();
readAddress();
