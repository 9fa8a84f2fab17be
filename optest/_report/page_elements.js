// Elements and words. Children that are strings become text nodes, so nothing is ever parsed as HTML.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter(Boolean);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const spoken = (status) => status.replace("_", " ");

const faint = (...words) => make("p", { className: "faint" }, words);
const badge = (status) => make("span", { className: `badge ${status}` }, spoken(status));
const action = (words, onclick) => make("button", { className: "action", onclick }, words);
const folded = (words, ...children) => make("details", {}, make("summary", {}, words), children);
const swatch = (className, mark, words) => make("span", {}, make("i", { className }, mark), words);
