// Which page to show. Tokens stand after the # of the address, which no log and no other site sees.

import { Refusal, ownNonce, request, warn } from "./api.js";
import { button, fill, html } from "./dom.js";
import { noteGame, showLobby } from "./lobby.js";
import { showConsent, showStudy } from "./study.js";
import { showTable } from "./table.js";

const main = document.querySelector("main");
let visit = new AbortController();

function showInvitation(invitation) {
  async function accept() {
    const { token } = await request("invitations", { body: { invitation, nonce: ownNonce } });
    location.replace(`#table=${token}`);
  }
  const offer = html("p", {}, "A seat is kept for you. Once you take it, it is this browser's alone.");
  fill(main, html("section", { class: "sheet" }, html("h1", {}, "You are invited to a game"), offer,
    button("Take the seat", accept, { class: "primary" })));
}

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [kind, token] = location.hash.slice(1).split("=");
  warn("");
  fill(main, html("p", { class: "sheet" }, "One moment. The very first game takes longer to set up."));
  scrollTo(0, 0);
  try {
    if (kind === "invitation") return showInvitation(token);
    if (kind === "participant") return await showStudy(main, token, signal);
    if (kind === "table") return noteGame(token, await showTable(main, token, signal));
    const home = await request("home", { signal });
    await (home.study ? showConsent(main, home.study) : showLobby(main, home, signal));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const back = html("a", { href: `./${location.search}` }, "Back to the start");
    fill(main, html("section", { class: "sheet" }, html("p", {}, error.message), back));
  }
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) warn(event.reason.message);
  if (event.reason instanceof Refusal || event.reason?.name === "AbortError") event.preventDefault();
});
addEventListener("hashchange", route);
route();
