// The keyboard. The cells are one stop for Tab, and arrows move between them.

const tabStop = () => byId("matrix").querySelector('.cell[tabindex="0"]');

function setTabStop(button) {
  tabStop()?.setAttribute("tabindex", -1);
  button?.setAttribute("tabindex", 0);
}

function neighbour(button, key) {
  const row = button.closest("tr");
  const across = [...row.querySelectorAll(".cell")];
  const place = across.indexOf(button);
  if (key !== "ArrowUp" && key !== "ArrowDown") {
    return across[{ ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: across.length - 1 }[key]];
  }
  const next = (from) => (key === "ArrowUp" ? from.previousElementSibling : from.nextElementSibling);
  const isInLine = (other) => cellOfButton.get(other).dtype === cellOfButton.get(button).dtype;
  for (let other = next(row); other; other = next(other)) {
    const found = [...other.cells[button.closest("td").cellIndex].querySelectorAll(".cell")].find(isInLine);
    if (found) return found;
  }
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const search = byId("filters").elements.op;
  if (key === "Escape" && state.cell) closeCell();
  else if (key === "/" && target !== search) search.focus();
  else if (key === "Enter" && target === search) tabStop()?.focus();
  else if (cellOfButton.has(target) && /^(Arrow|Home|End)/.test(key)) neighbour(target, key)?.focus();
  else return;
  event.preventDefault();
}

function setUpKeys() {
  document.addEventListener("keydown", onKey);
  byId("matrix").addEventListener("focusin", ({ target }) => cellOfButton.has(target) && setTabStop(target));
  byId("skip").onclick = () => tabStop()?.focus();
}
