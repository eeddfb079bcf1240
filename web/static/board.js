// The course with its pawns, and the cards beside it. All artwork comes from the server.

import { fill, html, sleep, svg } from "./dom.js";

const LONGEST_WALK = 8; // places; farther than that, a pawn flies
const STEP = 130, FLIGHT = 550, REVEAL = 750; // milliseconds

const parsed = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;

export class Board {
  constructor(artwork, seats) {
    this.artwork = artwork;
    this.ownPawn = seats.length === 1 && `seat-${seats[0]}`;
    this.icons = new Map(Object.entries(artwork.icons).map(([name, text]) => [name, parsed(text)]));
    this.pawns = new Map();
    this.places = {};
    [this.pawnLayer, this.markLayer] = [svg("g"), svg("g")];
    this.course = artwork.course ? parsed(artwork.course.svg) : html("pre");
    if (artwork.course) {
      this.course.append(this.markLayer, this.pawnLayer);
      this.course.setAttribute("role", "img");
    }
    this.contest = html("div", { class: "contest" });
    this.cards = html("div", { class: "cards" });
  }

  icon(name) {
    const drawn = this.icons.get(name)?.cloneNode(true);
    drawn?.setAttribute("class", "icon");
    drawn?.setAttribute("aria-hidden", "true");
    return drawn;
  }

  token({ icon, label, text, motion }, moving) {
    const described = label ? { role: "img", "aria-label": label, title: label } : {};
    return html("span", { class: `token ${moving ? motion : ""}`, ...described }, this.icon(icon), text);
  }

  card({ icon, name, note, held, shown, lit }, moving) {
    return html("div", { class: lit ? "card lit" : "card" },
      html("span", { class: "who" }, this.icon(icon), html("b", { title: name }, name), html("small", {}, note)),
      html("span", { class: "held" }, held.map((token) => this.token(token))),
      html("span", { class: "shown" }, shown.map((token) => this.token(token, moving))));
  }

  showCards(frame, moving = false) {
    fill(this.cards, frame.cards.map((card) => this.card(card, moving)));
    fill(this.contest, frame.contest.map((card) => this.card(card, moving)));
    if (!this.artwork.course) this.course.textContent = frame.text;
  }

  // With a pace of 0 the frame is there at once. Otherwise dice and chips come first, then pawns.
  async show(frame, pace) {
    this.showCards(frame, pace > 0);
    if (!this.artwork.course) return;
    const places = frame.cards.map(({ icon, name }) => `${name} at ${frame.pawns[icon]}`);
    this.course.setAttribute("aria-label", `The board: ${places.join(", ")}`);
    const tokens = [...frame.cards, ...frame.contest].flatMap((card) => card.shown);
    if (pace && tokens.some((token) => token.motion)) await sleep(REVEAL * pace);
    await Promise.all(Object.entries(frame.pawns).map(async ([pawn, place]) => {
      if (pace && pawn in frame.stops) await this.travel(pawn, frame.stops[pawn], pace);
      await this.travel(pawn, place, pace);
    }));
  }

  async travel(pawn, end, pace) {
    const distance = end - (this.places[pawn] ?? end);
    const walking = pace > 0 && Math.abs(distance) <= LONGEST_WALK;
    do {
      const time = distance ? (walking ? STEP : FLIGHT) * pace : 0;
      this.places[pawn] = walking && distance ? this.places[pawn] + Math.sign(distance) : end;
      this.placePawns(pawn, time);
      if (time) await sleep(time);
    } while (this.places[pawn] !== end);
  }

  placePawns(mover, time) {
    const { places, radius, crowds } = this.artwork.course;
    if (!this.pawns.has(mover)) {
      const attributes = { class: mover === this.ownPawn ? "pawn own" : "pawn", "data-pawn": mover };
      this.pawns.set(mover, svg("g", attributes, [...this.icon(mover).children]));
      this.pawnLayer.append(this.pawns.get(mover));
    }
    this.pawns.get(mover).style.transitionDuration = `${time}ms`;
    for (const [pawn, element] of this.pawns) {
      const crowd = Object.keys(this.places).filter((one) => this.places[one] === this.places[pawn]);
      const [x, y] = places[this.places[pawn]];
      const [across, down, size] = crowds[crowd.length][crowd.indexOf(pawn)];
      const at = `${x + radius * across}px, ${y + radius * down}px`;
      element.style.transform = `translate(${at}) scale(${(size * Math.max(radius, 20)) / 16})`;
      element.dataset.place = this.places[pawn];
    }
  }

  // Ring the places to which the choices lead, each with its choice's number or `sign`.
  mark(choices, stressed) {
    if (!this.artwork.course) return;
    const { places, radius } = this.artwork.course;
    const taken = [];
    fill(this.markLayer, choices.map((choice, at) => choice.places.map((place, stop) => {
      const [x, y] = places[place];
      const angle = -0.8 + 0.8 * taken.filter((one) => one === place).length;
      const tag = { x: x + (radius + 5) * Math.sin(angle), y: y - (radius + 5) * Math.cos(angle) };
      taken.push(place);
      const kind = `mark${at === stressed ? " stressed" : ""}${stop < choice.places.length - 1 ? " passing" : ""}`;
      return svg("g", { class: kind },
        svg("circle", { class: "ring", cx: x, cy: y, r: radius }),
        svg("circle", { cx: tag.x, cy: tag.y, r: 11 }), svg("text", tag, choice.sign ?? at + 1));
    })));
  }

  legend() {
    return html("div", { class: "legend" }, this.artwork.legend.map((token) => this.token(token)));
  }
}
