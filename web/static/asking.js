// One person's choice: the curtain at a shared screen, a tip, the buttons and a hint.

import { button, capitalised, fill, html, ignoreSecondPress, recalled, remember } from "./dom.js";

// `answer(choice, event, seconds)` sends it, and `advise()` fetches a hint, if there are any.
export function showAsk(place, board, { ask, tipsName, answer, advise }) {
  const { choices } = ask;
  const pawn = () => board.icon(`seat-${ask.seat}`);

  function showChoices() {
    const tip = tipsName && ask.tips.find((one) => !recalled(tipsName, []).includes(one));
    let [clockStart, waitingSince] = [performance.now(), null]; // it stops while a hint is awaited
    const figures = choices.map(() => html("span", { class: "figure" }));
    const note = html("p", { class: "note", role: "status" });
    const buttons = choices.map((choice, at) => {
      const [what, where] = choice.label.replace(/\)$/, "").split(/ \((.*)/s);
      const stress = () => board.mark(choices, at);
      function choose(event) {
        if (tip) remember(tipsName, [...recalled(tipsName, []), tip]);
        board.mark([]);
        answer(choice, event, Math.round((waitingSince ?? performance.now()) - clockStart) / 1000);
      }
      const words = html("span", { class: "words" }, html("b", {}, capitalised(what)), html("small", {}, where));
      return button([html("kbd", {}, at + 1), board.icon(choice.icon), words, figures[at]], choose,
        { class: "choice", "data-key": at + 1, onfocus: stress, onpointerenter: stress });
    });

    async function hint() {
      if (waitingSince) return;
      waitingSince = performance.now();
      place.querySelector(".tip")?.remove(); // a phone has room for only one of them
      fill(note, html("span", { class: "busy" }, "Working out a hint…"));
      const advice = await advise().finally(() => {
        [clockStart, waitingSince] = [clockStart + performance.now() - waitingSince, null];
      });
      note.textContent = advice.note;
      ignoreSecondPress(place);
      choices.forEach((choice, at) => {
        figures[at].textContent = `${choice.answer === advice.answer ? "★ " : ""}${advice.figures[at]}`;
      });
    }

    const heading = html("h2", { tabindex: -1 }, pawn(), `Your move, ${ask.called}`);
    const hinting = advise && ask.has_hint && button("Hint", hint, { "data-key": "h" });
    fill(place, tip && html("p", { class: "tip" }, tip), note,
      html("div", { class: "bar" }, heading, hinting), html("div", { class: "choices" }, buttons));
    ignoreSecondPress(place);
    board.mark(choices);
    const usual = choices.length === 1 ? 0 : choices.findIndex((choice) => choice.answer === ask.usual);
    if (!document.querySelector("dialog[open]")) (buttons[usual] ?? heading).focus({ preventScroll: true });
  }

  if (!ask.private) return showChoices();
  const lift = button("Show my hand", () => {
    board.showCards(ask.private);
    showChoices();
  }, { class: "primary" });
  fill(place, html("h2", {}, pawn(), `${ask.called} is to move`), html("p", {}, "Everyone else looks away first."), lift);
  ignoreSecondPress(place);
  lift.focus({ preventScroll: true });
}
