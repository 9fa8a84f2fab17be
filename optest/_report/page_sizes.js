// Error against size in one check of a cell. Both axes are logarithmic.

const FRAME = { width: 440, height: 190, left: 56, right: 424, top: 12, bottom: 156, band: 20 };
const MOST_TICKS = 5;

function draw(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.append(...present(children));
  return element;
}

function sizePlots({ plots }) {
  const figure = make("figure", { className: "sizes" });
  const show = ([axis, byStatus]) => {
    const statuses = statusesIn(byStatus);
    const keys = statuses.map((status) => swatch(`dot is-${status}`, "", spoken(status)));
    const others = plots.filter(([name]) => name !== axis).map((plot) => action(`Against ${plot[0]}`, () => {
      show(plot);
      figure.querySelector("button").focus();
    }));
    const points = statuses.toReversed().flatMap((status) =>
      byStatus[status].map(([size, share]) => ({ status, size, share })));
    const title = `Error against ${axis}, the worst case of each size`;
    const caption = make("figcaption", {}, make("span", {}, title), keys, others);
    figure.replaceChildren(scatter(axis, points, title), caption);
  };
  show(plots[0]);
  return figure;
}

function scatter(axis, points, title) {
  const { width, height, left, right, bottom } = FRAME;
  const [x, xTicks] = sizeScale(points);
  const [y, yTicks] = errorScale(points.map((point) => point.share));
  const rules = yTicks.map(([share, words]) => draw("g", { class: share === 1 ? "limit" : "" },
    draw("line", { x1: left, x2: right, y1: y(share), y2: y(share) }),
    draw("text", { x: left - 8, y: y(share) + 3.5, "text-anchor": "end" }, words)));
  const below = (x, drop, words) => draw("text", { x, y: bottom + drop, "text-anchor": "middle" }, words);
  const labels = [xTicks.map((size) => below(x(size), 17, number(size))), below(width / 2, 31, axis)];
  const marks = points.map(({ status, size, share }) => {
    const error = share === null ? "no finite error" : `${share} times the budget`;
    const words = draw("title", {}, `${spoken(status)} at ${axis} = ${size}: ${error}`);
    return draw("circle", { class: `is-${status}`, cx: x(size), cy: y(share), r: 3.5 }, words);
  });
  const attributes = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title };
  return draw("svg", attributes, rules, labels, marks);
}

// The ticks are sizes that were tried. The smallest that fails has the first claim to room.
function sizeScale(points) {
  const sizes = points.map((point) => point.size).sort((a, b) => a - b);
  const threshold = Math.min(...points.filter((point) => point.status !== "pass").map((point) => point.size));
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)].map(Math.log1p);
  const [from, to] = [FRAME.left + 8, FRAME.right - 8];
  const x = (size) => from + ((to - from) * (Math.log1p(size) - least)) / (most - least);
  const ticks = [];
  for (const size of [threshold, sizes.at(-1), ...sizes].filter(Number.isFinite)) {
    if (ticks.every((tick) => Math.abs(x(tick) - x(size)) > 44)) ticks.push(size);
  }
  return [x, ticks];
}

// No error at all, and one that is no number, each have a band beyond the scale.
function errorScale(shares) {
  const powers = shares.filter((share) => share > 0).map(Math.log10);
  const [least, most] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const [hasTop, hasBottom] = [shares.includes(null), shares.includes(0)];
  const [from, to] = [FRAME.bottom - (hasBottom ? FRAME.band : 0), FRAME.top + (hasTop ? FRAME.band : 0)];
  const y = (share) => {
    if (!share) return share === null ? FRAME.top : FRAME.bottom;
    return from + ((to - from) * (Math.log10(share) - least)) / (most - least);
  };
  const ticks = [hasTop && [null, "no value"], hasBottom && [0, "none"]].filter(Boolean);
  const step = Math.ceil((most - least) / MOST_TICKS);
  for (let power = Math.ceil(least / step) * step; power <= most; power += step) {
    const times = Math.abs(power) < 4 ? Number(`1e${power}`) : `1e${power}`;
    ticks.push([10 ** power, power ? `${times}×` : "budget"]);
  }
  return [y, ticks];
}
