// The end of a game: a replay to step through, the chances through it and the costliest choices.

import { button, fill, html, ignoreSecondPress, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, EDGE] = [480, 170, 44, 14];

function chart({ chances, slips, range: [low, high], percent, title }, lastNode) {
  const x = (node) => LEFT + (node / lastNode) * (WIDTH - LEFT - EDGE);
  const y = (value) => HEIGHT - EDGE - ((value - low) / (high - low)) * (HEIGHT - 2 * EDGE);
  const along = (end) => chances.map((one) => `${x(one.node)},${y(one[end])}`);
  const text = (value) => (percent ? `${Math.round(100 * value)}%` : String(Number(value.toFixed(2))));
  const grid = [low, (low + high) / 2, high].map((value) => [
    svg("line", { class: "grid", x1: LEFT, x2: x(lastNode), y1: y(value), y2: y(value) }),
    svg("text", { class: "axis", x: LEFT - 6, y: y(value) }, text(value)),
  ]);
  const marks = slips.map(({ node }, at) => {
    const place = { x: x(node), y: y((chances.findLast((one) => one.node <= node) ?? chances[0]).value) };
    return svg("g", { class: "mark" }, svg("circle", { cx: place.x, cy: place.y, r: 10 }), svg("text", place, at + 1));
  });
  const now = svg("line", { class: "now", y1: y(low), y2: y(high) });
  const label = `${title}: ${chances.map((one) => text(one.value)).join(", ")}`;
  const element = svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    grid, svg("polygon", { class: "band", points: [...along("low"), ...along("high").reverse()].join(" ") }),
    now, svg("polyline", { points: along("value").join(" ") }), marks);
  return { element, pointAt: (node) => now.setAttribute("transform", `translate(${x(node)})`) };
}

export function showEnd({ action, review, board, seen, frames, jumpTo, call, onward, again }) {
  const last = frames.length - 1;
  const slider = html("input", { type: "range", max: last, value: last, "aria-label": "Moment in the game", oninput: () => go(slider.value) });
  let drawn = null;

  function go(number) {
    slider.value = number;
    jumpTo(slider.valueAsNumber);
    const atEnd = slider.valueAsNumber === last;
    [outcome.hidden, moment.textContent] = [!atEnd, atEnd ? "" : frames[slider.value].lines.join(" ")];
    drawn?.pointAt(frames[slider.value].node);
    if (atEnd && !onward && !review.hasChildNodes()) showReview(seen.seats[0] ?? 0); // it gives away the end
  }

  async function showReview(seat) {
    const body = html("div", {}, html("p", { class: "busy" }, "Looking back at the choices…"));
    const seats = seen.seats.length ? seen.seats : seen.names.map((_, at) => at);
    const tabs = seats.map((one) => button(seen.names[one], () => showReview(one), { "aria-pressed": String(one === seat) }));
    fill(review, seats.length > 1 && html("div", { class: "tabs" }, tabs), body);
    if (seats.length > 1 && document.activeElement === document.body) tabs[seats.indexOf(seat)].focus({ preventScroll: true });
    const found = await call(`/review?seat=${seat}`);
    if (!body.isConnected) return;
    const slips = found.slips.map(({ node, chosen, better, ways, frame }) => {
      function show() {
        go(frames.findLastIndex((one) => one.node <= node));
        board.showCards(frame);
        board.mark([{ places: ways[0], sign: "✗" }, { places: ways[1], sign: "★" }]);
        moment.textContent = `✗ ${chosen}. ★ ${better}.`;
        scrollTo(0, 0);
      }
      return html("li", {}, button([html("b", {}, chosen), html("span", {}, better)], show, { class: "slip" }));
    });
    drawn = chart(found, Math.max(frames[last].node, 1));
    drawn.pointAt(frames[slider.value].node);
    fill(body, html("h2", {}, found.title), drawn.element, html("p", {}, found.verdict),
      html("ol", {}, slips), html("p", { class: "note" }, `${found.heading} The server keeps this game as table ${seen.table}.`));
  }

  async function save() {
    const { name, text } = await call("/replay");
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    html("a", { href, download: name }).click();
  }

  const step = (by, key, label) =>
    button(by < 0 ? "◀" : "▶", () => go(slider.valueAsNumber + by), { "data-key": key, "aria-label": label });
  const outcome = html("h2", { class: "outcome", tabindex: -1 }, frames.flatMap((frame) => frame.lines).at(-1));
  const moment = html("p", { role: "status" });
  const toReview = !onward && button("Review", () => {
    go(last);
    review.scrollIntoView();
  });
  const leave = onward ? button("Go on", onward, { class: "primary" }) : html("a", { class: !again && "primary", href: "#" }, "New game");
  fill(action, outcome, moment, html("div", { class: "bar" }, step(-1, "arrowleft", "A step back"), slider, step(1, "arrowright", "A step on"), toReview),
    html("div", { class: "bar ways" }, again, leave, !onward && button("Save replay", save)));
  ignoreSecondPress(action);
  go(seen.seats.length ? last : 0); // a stored replay's end should not be given away
  outcome.focus({ preventScroll: true });
}
