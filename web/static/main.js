// Which page to show. Tokens stand after the # of the address, which no log and no other site sees.

import { Refusal, request, warn } from "./api.js";
import { fill, html } from "./dom.js";
import { showInvitation } from "./invitations.js";
import { showLobby } from "./lobby.js";
import { showConsent, showStudy } from "./study.js";
import { showTable } from "./table.js";

const main = document.querySelector("main");
let visit = new AbortController();

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [kind, token = ""] = location.hash.slice(1).split("=");
  warn("");
  fill(main, html("p", { class: "sheet" }, "One moment. The very first game takes longer to set up."));
  scrollTo(0, 0);
  try {
    if (kind === "invitation") return await showInvitation(main, token, signal);
    if (kind === "participant") return await showStudy(main, token, signal);
    if (kind === "table") return await showTable(main, token, signal);
    const home = await request("home", { signal });
    await (home.study ? showConsent(main, home.study, signal) : showLobby(main, home, signal));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    showRefusal(error);
  }
}

function showRefusal({ message }) {
  visit.abort();
  const back = location.hash && html("a", { href: `./${location.search}` }, "Back to the start");
  fill(main, html("section", { class: "sheet" }, html("p", {}, message), back));
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal && event.reason.status === 404) route(); // what it showed is gone
  else if (event.reason instanceof Refusal) warn(event.reason.message);
  if (event.reason instanceof Refusal || event.reason?.name === "AbortError") event.preventDefault();
});
addEventListener("hashchange", route);
route();
