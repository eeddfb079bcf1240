// Requests to the server. Any may be sent twice, so one that gets no answer is sent again.

import { recalled, remember, sleep } from "./dom.js";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const PASSING = [429, 502, 503, 504];

export function warn(message) {
  Object.assign(document.getElementById("trouble"), { textContent: message, hidden: !message });
}

export async function request(path, { token, body, signal } = {}) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
  for (let tries = 0; ; tries += 1) {
    const response = await fetch(`api/${path}`, options).catch(() => null);
    const answer = await response?.json().catch(() => null);
    signal?.throwIfAborted();
    const failed = !response || PASSING.includes(response.status) || (response.ok && !answer);
    if (!failed) {
      if (tries) warn("");
      if (response.ok) return answer;
      throw new Refusal(response.status, answer?.error ?? "The server could not do that.");
    }
    warn(answer?.error ?? "The connection is lost. Nothing else is: trying again…");
    await sleep(Math.min(300 * 2 ** tries, 4000));
  }
}

export function newNonce() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// By this the server knows the browser again that took up an invitation or gave consent.
export const ownNonce = remember("nonce", recalled("nonce", newNonce()));

export const byHand = (event) =>
  event.isTrusted && !navigator.webdriver && !new URLSearchParams(location.search).has("scripted");
