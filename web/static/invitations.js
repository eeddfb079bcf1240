// Friends' seats: the links that the host sends, and the page that such a link opens.

import { newNonce, ownNonce, request } from "./api.js";
import { button, fill, html, ignoreSecondPress, listed, recalled, remember, sheet, titled } from "./dom.js";

const SENT_KEPT = 40;
const IS_LOCAL = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

function linkRow(name, invitation) {
  remember("sent", [...new Set([invitation, ...recalled("sent", [])])].slice(0, SENT_KEPT));
  const address = new URL(`#invitation=${invitation}`, location).href;
  const link = html("input", { readonly: true, value: address, onfocus: () => link.select() });
  const copy = navigator.clipboard && button("Copy", async () => {
    await navigator.clipboard.writeText(address);
    copy.textContent = "Copied";
  });
  return html("div", { class: "invitation" }, html("label", {}, html("span", {}, `Send this link to ${name}`), link), copy);
}

export function openLinks({ invitations, names }) {
  const rows = Object.entries(invitations).map(([seat, code]) => linkRow(names[seat], code));
  const warning = "Such a link works only on this computer. For others, serve with --host 0.0.0.0, and open this page at the computer's own address.";
  return [rows, rows.length > 0 && IS_LOCAL && html("p", { class: "note" }, warning)];
}

export function newLinkButtons({ friends, invitations, names, series }, call) {
  async function inviteAgain(seat) {
    if (!confirm(`Make a new link for ${names[seat]}? The browser that has this seat now will lose it.`)) return;
    await call("/invitations", { seat, nonce: newNonce() });
    location.reload(); // which shows the link at the top
  }
  if (series?.has_next) return [];
  return friends.filter((seat) => !(seat in invitations)).map((seat) => button(`New link for ${names[seat]}`, () => inviteAgain(seat)));
}

export async function showInvitation(main, invitation, signal) {
  const { game, names, seat, taken } = await request("invitations", { token: invitation, signal });
  async function accept() {
    const { token } = await request("invitations", { body: { invitation, nonce: ownNonce } });
    location.replace(`#table=${token}`);
  }
  if (taken) return accept(); // which leads back to the game, if it was this browser that took it
  const isHost = recalled("sent", []).includes(invitation);
  const advice = isHost
    ? `This is the link that you made for ${names[seat]}. Send it on: if you take the seat here, it will not work for anybody else.`
    : "Once you take the seat, it is this browser's alone.";
  fill(main, sheet(`You are invited to ${titled(game)}`,
    html("p", {}, `A seat is kept for ${names[seat]}, at a table with ${listed(names.toSpliced(seat, 1))}.`),
    html("p", { class: isHost && "tip" }, advice),
    button(isHost ? "Take the seat anyway" : "Take the seat", accept, { class: !isHost && "primary" })));
  ignoreSecondPress(main);
}
