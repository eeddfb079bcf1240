// Picking a game, a board and seats.

import { newNonce, request } from "./api.js";
import { capitalised, fill, html, listed, recalled, remember, titled } from "./dom.js";

const PEOPLE = { here: "A person, here", friend: "A friend, by link" };
const GAMES_KEPT = 8;

const labelled = (text, control) => html("label", {}, html("span", {}, text), control);
const option = (value, text, selected) => html("option", { value, selected }, text);

export function noteGame(token, { game, names, seats, over }) {
  const others = recalled("games", []).filter((one) => one.token !== token);
  remember("games", [{ token, game, names, seats, over, at: Date.now() }, ...others].slice(0, GAMES_KEPT));
}

function seatRow(pawn, seat, offer, earlier, longestName) {
  const kinds = [...Object.keys(PEOPLE), ...Object.keys(offer.agents).map((one) => `agent:${one}`)];
  const usual = seat ? `agent:${offer.usual}` : "here";
  const chosen = kinds.includes(earlier?.picked) ? earlier.picked : usual;
  const options = kinds.map((kind) => option(kind, PEOPLE[kind] ?? kind.slice(6), kind === chosen));
  const who = html("select", { onchange: update, name: `seat-${seat}` }, options);
  const name = html("input", {
    placeholder: "Name", "aria-label": `Name for ${pawn}`, maxlength: longestName, value: earlier?.name,
  });
  const about = html("small");
  let picked = earlier?.picked;
  function update(event) {
    if (event) picked = who.value;
    name.hidden = !(who.value in PEOPLE);
    about.hidden = !name.hidden;
    about.textContent = capitalised(offer.agents[who.value.slice(6)] ?? "");
  }
  update();
  return {
    element: html("div", { class: "seat-row" }, labelled(pawn, who), name, about),
    state: () => ({ picked, name: name.value }),
    wish: () => (name.hidden ? { kind: "agent", name: who.value.slice(6) } : { kind: who.value, name: name.value }),
  };
}

function replayOpener() {
  async function open({ target }) {
    const [file] = target.files;
    const body = { name: file.name, text: await file.text(), nonce: newNonce() };
    target.value = "";
    location.hash = `table=${(await request("replays", { body })).token}`;
  }
  return labelled("Open a stored replay", html("input", { type: "file", accept: ".json", onchange: open }));
}

function earlierGames() {
  const links = recalled("games", []).map(({ token, game = "A game", names, seats = [], over, at }) => {
    const who = seats.length ? `as ${listed(seats.map((seat) => names[seat]))}` : `of ${listed(names)}`;
    const when = new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return html("li", {}, html("a", { href: `#table=${token}` }, `${titled(game)} ${who}`),
      html("small", {}, ` ${over ? "Over" : "Under way"}, ${when}`));
  });
  const unfinished = recalled("games", []).some((one) => one.over === false);
  return links.length > 0 && html("details", { open: unfinished }, html("summary", {}, "Your games"), html("ul", {}, links));
}

export async function showLobby(main, { boards, longest_name }, signal) {
  const board = html("select", { name: "board", onchange: pickBoard });
  const players = html("select", { name: "players", onchange: listSeats });
  const usual = recalled("setup", { rows: [] }); // of the last game here
  const hints = html("input", { type: "checkbox", name: "hints", checked: usual.hints ?? true });
  const memory = html("input", { type: "checkbox", name: "memory", checked: usual.memory ?? true });
  const start = html("button", { class: "primary" }, "Start the game");
  const seats = html("div", { class: "seat-rows" });
  const firstBoard = boards.find((one) => one.named) ?? boards.find((one) => one.label === usual.label) ?? boards[0];
  const nonce = newNonce(); // one for the form, so that a double click begins one game
  const wished = usual.rows; // by seat, and kept for seats that this board lacks
  let [rows, lastGame] = [[], null];

  function pickGame(game) {
    fill(board, boards.map((one, at) => one.game === game && option(at, one.named ? one.label : titled(one.label), one === firstBoard)));
    return pickBoard();
  }

  function pickBoard() {
    const picked = boards[board.value];
    const isSameGame = picked.game === lastGame && picked.players.includes(Number(players.value));
    const wanted = isSameGame ? Number(players.value) : picked.label === usual.label ? usual.players : picked.usual;
    lastGame = picked.game;
    fill(players, picked.players.map((count) => option(count, count, count === wanted)));
    return listSeats();
  }

  async function listSeats() {
    const asked = () => `agents?board=${board.value}&players=${players.value}`;
    const path = asked();
    Object.assign(wished, rows.map((row) => row.state()));
    start.disabled = true;
    fill(seats, html("p", { class: "busy" }, "Finding who can play this board…"));
    const offer = await request(path, { signal });
    if (path !== asked()) return;
    rows = offer.pawns.slice(0, players.value).map((pawn, seat) => seatRow(pawn, seat, offer, wished[seat], longest_name));
    fill(seats, rows.map((row) => row.element));
    start.disabled = false;
  }

  async function begin(event) {
    event.preventDefault();
    const wishes = rows.map((row) => row.wish());
    remember("setup", { label: boards[board.value].label, players: rows.length, hints: hints.checked,
      memory: memory.checked, rows: Object.assign(wished, rows.map((row) => row.state())) });
    const body = { board: Number(board.value), seats: wishes, hints: hints.checked, keep_memory: memory.checked, nonce };
    location.hash = `table=${(await request("tables", { body })).token}`;
  }

  const games = [...new Map(boards.map((one) => [one.game, one.summary]))].map(([game, summary]) =>
    html("label", { class: "game" },
      html("input", { type: "radio", name: "game", value: game, checked: game === firstBoard.game, onchange: () => pickGame(game) }),
      html("b", {}, titled(game)), html("small", {}, summary)));
  document.title = "spellrace";
  fill(main, html("div", { class: "sheet" },
    html("h1", {}, html("img", { src: "hat.svg", alt: "" }), "spellrace"), earlierGames(),
    html("form", { onsubmit: begin },
      html("fieldset", { class: "games" }, html("legend", {}, "Pick a game"), games),
      html("div", { class: "pair" }, labelled("Board", board), labelled("Players", players)),
      html("fieldset", {}, html("legend", {}, "Who plays"), seats),
      html("label", { class: "tick" }, hints, "Allow hints"),
      html("label", { class: "tick" }, memory, "Bots that have a memory keep it when you play again"), start),
    html("h2", {}, "Replays"), replayOpener()));
  await pickGame(firstBoard.game);
}
