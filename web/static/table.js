// A table: it plays the server's frames one by one, and then shows what is to be done.

import { Refusal, byHand, newNonce, request, warn } from "./api.js";
import { showAsk } from "./asking.js";
import { Board } from "./board.js";
import { button, capitalised, fill, html, listed, recalled, remember, sleep } from "./dom.js";
import { newLinkButtons, openLinks } from "./invitations.js";
import { noteGame } from "./lobby.js";
import { showEnd } from "./review.js";

const READING = 450; // milliseconds for which a frame with news stays
const QUICK = 0.35;
const tab = newNonce(); // so that the server need not tell us of our own moves twice

function pace() {
  if (document.hidden || matchMedia("(prefers-reduced-motion: reduce)").matches) return 0;
  return recalled("quick", false) ? QUICK : 1;
}

// It is a step in the browser's history, so that Back closes it.
function rulesDialog(board, { names, about }, signal) {
  const dialog = html("dialog", { "aria-label": "The rules", onclose: () => history.state === "rules" && history.back() },
    html("div", { class: "bar" }, html("h2", {}, "The rules"), button("Close", () => dialog.close())),
    board.artwork.rules.map((rule) => html("p", {}, rule)), board.legend(), whoPlays(names, about),
    html("p", { class: "note" }, "Keys: a choice's number, H for a hint, R for the rules, and the arrows in a replay."));
  addEventListener("popstate", () => dialog.close(), { signal });
  function open() {
    history.pushState("rules", "");
    dialog.showModal();
  }
  return [dialog, button("Rules", open, { "data-key": "r" })];
}

const whoPlays = (names, about) =>
  about.map((words, seat) => words && html("p", { class: "note" }, `${names[seat]} is a bot: ${words}.`));

function seriesNote({ series: { game, remembering }, names }) {
  const who = listed(remembering.map((seat) => names[seat]));
  const memory = game === 1 ? "will remember this game if you play again"
    : `${remembering.length > 1 ? "remember" : "remembers"} your earlier games`;
  return html("p", { class: "note series" }, game > 1 && `This is game ${game} together. `, who && `${who} ${memory}.`);
}

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input:not([type=range], [type=checkbox]), textarea, select, dialog *")) return;
  const key = CSS.escape(event.key.toLowerCase());
  if (event.target.type === "range" && key.startsWith("arrow")) return;
  // A click of our own making would not count as a person's, so the key's event is passed on.
  document.querySelector(`[data-key="${key}"]`)?.dispatchEvent(new CustomEvent("click", { detail: event }));
}

// In a study, `onward(event)` leads on from a finished game. The tips that have been read are kept
// under `tipsName`, and with none there are no tips.
export async function showTable(main, token, signal, { onward, tipsName = "tips" } = {}) {
  const call = (path, body) => request(`table${path}`, { token, body, signal });
  const narrow = matchMedia("(max-width: 40rem) and (min-height: 46rem)").matches;
  const [artwork, first] = await Promise.all([call(`/artwork?narrow=${narrow}`), call("")]);
  const board = new Board(artwork, first.seats);
  const [title, [rules, showRules]] = [html("h1"), rulesDialog(board, first, signal)];
  const [action, invitations, friends, review] = ["action", "invitations", "friends", "review"].map((name) => html("section", { class: name }));
  const story = html("div", { class: "story", role: "log", tabindex: 0, "aria-label": "What has happened" });
  const frames = first.frames;
  const again = first.series && button("Play again", async () => {
    location.hash = `table=${(await call("/again", {})).token}`;
  }, { class: "primary", "aria-live": "polite" });
  let [seen, shown, playing, promptShown, invited] = [first, frames.length, false, null, null];

  function tell(some) {
    story.append(...some.flatMap((frame) => frame.lines).map((line) => html("p", { class: line.endsWith(":") && "heading" }, `${line} `)));
    story.scrollTop = story.scrollHeight;
  }

  function jumpTo(number) {
    title.textContent = document.title = frames[number].title;
    board.mark([]);
    board.show(frames[number], 0);
    story.replaceChildren();
    tell(frames.slice(0, number + 1));
  }

  // At a shared screen it would show the next person what was chosen.
  function chosenNote(choice) {
    if (!choice || seen.seats.length > 1) return null;
    board.mark([{ ...choice, sign: "✓" }], 0);
    return html("p", { class: "chosen" }, "You chose: ", board.icon(choice.icon), html("b", {}, capitalised(choice.label)));
  }

  async function answer({ node, seat }, choice, event, seconds) {
    action.style.minHeight = `${action.offsetHeight}px`; // so that the board keeps its size
    fill(action, chosenNote(choice));
    board.showCards(frames[shown - 1]); // which covers a hand that was looked at alone
    const by_hand = byHand(event instanceof CustomEvent ? event.detail : event);
    try {
      accept(await call("/moves", { node, seat, answer: choice.answer, seconds, by_hand, since: frames.length, tab }));
      warn("");
    } catch (error) {
      promptShown = null;
      accept(await call(`?since=${frames.length}`));
      if (!(error instanceof Refusal && error.status === 409)) throw error; // else another tab was first
    }
  }

  function showPrompt() {
    const { ask, names, waiting, over } = seen;
    if (!onward) noteGame(token, seen);
    if (invited !== (invited = JSON.stringify([seen.invitations, seen.series]))) {
      fill(invitations, openLinks(seen));
      fill(friends, newLinkButtons(seen, call));
    }
    if (seen.series?.has_next) again.textContent = "Join the next game";
    if (promptShown === (promptShown = JSON.stringify(ask ? [ask.node, ask.seat] : waiting))) return;
    board.mark([]);
    board.showCards(frames[shown - 1]);
    if (over || ask) action.style.minHeight = "";
    if (over) return showEnd({ action, review, board, seen, frames, jumpTo, call, onward, again });
    if (!ask) return fill(action, chosenNote(seen.chosen), html("p", { class: "busy" }, `Waiting for ${listed(waiting)}…`));
    showAsk(action, board, {
      ask,
      tipsName: tipsName && (seen.seats.length > 1 ? `${tipsName} ${names[ask.seat]}` : tipsName),
      answer: (...given) => answer(ask, ...given),
      advise: seen.hints && (() => call("/hints", { node: ask.node, seat: ask.seat })),
    });
  }

  async function accept(update) {
    if (update.version < seen.version) return;
    frames.push(...update.frames.slice(frames.length - update.since));
    seen = update;
    if (playing) return;
    playing = true;
    for (; shown < frames.length && !signal.aborted; shown += 1) {
      const frame = frames[shown];
      promptShown = null;
      board.mark([]);
      if (frame.lines.length) fill(action, html("p", { class: "news" }, frame.lines.join(" ")));
      title.textContent = document.title = frame.title;
      tell([frame]);
      await board.show(frame, pace());
      const [more, sentences] = [shown + 1 < frames.length, Math.min(frame.lines.length, 4)];
      if (more && pace()) await sleep(READING * sentences * pace());
    }
    playing = false;
    if (!signal.aborted) showPrompt();
  }

  // A browser has only a few connections to one server, so a hidden tab holds none.
  async function follow() {
    while (!seen.over || (again && !seen.series.has_next)) {
      const wasHidden = document.hidden;
      while (document.hidden) await sleep(500);
      const known = seen.version;
      try {
        const update = await call(`?since=${frames.length}&after=${wasHidden ? -1 : known}&tab=${tab}`);
        if (update.version < known) return location.reload(); // the store was put back to a backup
        accept(update);
      } catch (error) {
        if (!(error instanceof Refusal && error.status === 500)) throw error;
        warn(error.message);
        await sleep(3000);
        warn("");
      }
    }
  }

  const quick = html("input", { type: "checkbox", checked: recalled("quick", false), onchange: () => remember("quick", quick.checked) });
  fill(main, html("div", { class: "table" },
    html("div", { class: "stage" },
      html("header", { class: "bar" }, title, showRules, !onward && html("a", { href: "#" }, "Leave")),
      html("div", { class: "course" }, board.course),
      html("div", { class: "side" }, board.contest, board.cards, story, invitations, action)),
    html("div", { class: "below" }, first.series && seriesNote(first), review, board.legend(),
      html("label", { class: "tick" }, quick, "Quick animations"), friends), rules));
  new ResizeObserver(() => tell([])).observe(story); // which keeps the latest news in sight
  addEventListener("keydown", pressKey, { signal });
  jumpTo(frames.length - 1);
  showPrompt();
  follow();
}
