// One person's choice: the curtain at a shared screen, a tip, the buttons and a hint.

import { button, capitalised, fill, html, recalled, remember } from "./dom.js";

function newTip(tips) {
  return tips.find((tip) => !recalled("tips", []).includes(tip));
}

// `answer(choice, event, seconds)` sends it, and `advise()` fetches a hint, if there are any.
export function showAsk(place, board, { ask, name, answer, advise }) {
  const { choices } = ask;

  function showChoices() {
    const [shownAt, tip] = [performance.now(), newTip(ask.tips)];
    const figures = choices.map(() => html("span", { class: "figure" }));
    const note = html("p", { class: "note", role: "status" });
    const buttons = choices.map((choice, at) => {
      const [what, where] = choice.label.replace(/\)$/, "").split(/ \((.*)/s);
      const stress = () => board.mark(choices, at);
      function choose(event) {
        if (tip) remember("tips", [...recalled("tips", []), tip]);
        board.mark([]);
        answer(choice, event, Math.round(performance.now() - shownAt) / 1000);
      }
      const words = html("span", { class: "words" }, html("b", {}, capitalised(what)), html("small", {}, where));
      return button([html("kbd", {}, at + 1), board.icon(choice.icon), words, figures[at]], choose,
        { class: "choice", "data-key": at + 1, onfocus: stress, onpointerenter: stress });
    });

    async function hint() {
      fill(note, html("span", { class: "busy" }, "Working out a hint…"));
      const advice = await advise();
      note.textContent = advice.note;
      choices.forEach((choice, at) => {
        figures[at].textContent = `${choice.answer === advice.answer ? "★ " : ""}${advice.figures[at]}`;
      });
    }

    const heading = html("h2", { tabindex: -1 }, name ? `${name}, your move` : "Your move");
    const hinting = advise && ask.weighable && button("Hint", hint, { "data-key": "h" });
    fill(place, tip && html("p", { class: "tip" }, tip), html("div", { class: "bar" }, heading, hinting),
      html("div", { class: "choices" }, buttons), note);
    board.mark(choices);
    const usual = choices.length === 1 ? 0 : choices.findIndex((choice) => choice.answer === ask.usual);
    if (!document.querySelector("dialog[open]")) (buttons[usual] ?? heading).focus({ preventScroll: true });
  }

  if (!ask.private) return showChoices();
  const lift = button("Show my hand", () => {
    board.showCards(ask.private);
    showChoices();
  }, { class: "primary" });
  fill(place, html("h2", {}, `${name}, your move`), html("p", {}, "Everyone else looks away first."), lift);
  lift.focus({ preventScroll: true });
}
