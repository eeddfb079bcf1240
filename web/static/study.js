// A participant's way through a study. The server says which step is due.

import { byHand, ownNonce, request, warn } from "./api.js";
import { button, fill, html, ignoreSecondPress, paragraphs, recalled, remember } from "./dom.js";
import { showTable } from "./table.js";

const sheet = (title, ...parts) => html("section", { class: "sheet" }, html("h1", { tabindex: -1 }, title), parts);

// Kept by id, as people may take turns at one browser.
const tokenName = (parameter) => `participant ${new URLSearchParams(location.search).get(parameter)}`;

// Only this participant's, as others may use the same browser.
function forget(token) {
  for (const name of Object.keys(localStorage)) {
    if (name.includes(token) || recalled(name) === token) localStorage.removeItem(name);
  }
}

export function showConsent(main, { title, consent, id_parameter }) {
  document.title = title;
  const earlier = recalled(tokenName(id_parameter));
  if (earlier) return location.replace(`#participant=${earlier}`);
  if (!new URLSearchParams(location.search).get(id_parameter)) {
    return fill(main, sheet(title, html("p", {}, `This link lacks your id (${id_parameter}). Open it again from where you were invited.`)));
  }

  async function agree(event) {
    const body = { query: location.search.slice(1), nonce: ownNonce, by_hand: byHand(event) };
    const { token } = await request("study/consent", { body });
    location.replace(`#participant=${remember(tokenName(id_parameter), token)}`);
  }
  const decline = () => fill(main, sheet(title, html("p", {}, "Nothing has been stored. You may close this page.")));
  fill(main, sheet(title, paragraphs(consent),
    html("div", { class: "bar" }, button("I agree to take part", agree, { class: "primary" }), button("I do not", decline))));
  ignoreSecondPress(main);
}

function field({ text, kind, options, points, ends, least, most, required }, name, longest) {
  const pick = (value) => html("label", { class: "tick" }, html("input", { type: "radio", name, value, required }), value);
  const numbers = Array.from({ length: points }, (_, at) => pick(at + 1));
  const controls = {
    scale: [html("div", { class: "scale" }, numbers), html("div", { class: "ends" }, ends.map((end) => html("small", {}, end)))],
    choice: options.map(pick),
    number: html("input", { type: "number", step: "any", min: least, max: most, name, required, "aria-label": text }),
    text: html("textarea", { name, required, rows: 4, maxlength: longest, "aria-label": text }),
  };
  function clear({ target }) {
    for (const one of set.querySelectorAll(":checked")) one.checked = false;
    target.form.dispatchEvent(new Event("input"));
  }
  const set = html("fieldset", {}, html("legend", {}, text, !required && html("small", {}, " (optional)")), controls[kind],
    !required && ["scale", "choice"].includes(kind) && button("Clear", clear)); // a radio button cannot be unticked
  return set;
}

// What has been filled in outlasts a reload.
function questionnaire({ questions, longest_answer }, draftName, finish) {
  const answers = () => questions.map((_, at) => new FormData(form).get(`answer-${at}`) ?? "");
  function submit(event) {
    event.preventDefault();
    finish(event, answers());
  }
  const form = html("form", { autocomplete: "off", onsubmit: submit, oninput: () => remember(draftName, answers()) },
    questions.map((question, at) => field(question, `answer-${at}`, longest_answer)),
    html("button", { class: "primary" }, "Go on"));
  recalled(draftName, []).forEach((answer, at) => {
    for (const one of form.querySelectorAll(`[name=answer-${at}]`)) {
      if (one.type === "radio") one.checked = one.value === answer;
      else one.value = answer;
    }
  });
  return form;
}

export async function showStudy(main, token, signal) {
  const call = (path, body) => request(`study${path}`, { token, body, signal });
  let visit = new AbortController();
  signal.addEventListener("abort", () => visit.abort());

  async function withdraw() {
    if (!confirm("Stop, and delete all that has been stored of you? This cannot be undone.")) return;
    visit.abort();
    await call("/withdrawal", {});
    forget(token);
    fill(main, sheet("You have withdrawn", html("p", {}, "All that was stored of you has been deleted.")));
  }

  async function show(page) {
    const draftName = `draft ${token} ${page.step}`;
    async function finish(event, answers = []) {
      const next = await call("/steps", { step: page.step, answers, by_hand: byHand(event) });
      remember(draftName, null);
      await show(next);
    }
    visit.abort();
    visit = new AbortController();
    warn("");
    document.title = page.title;
    const body = html("div");
    const progress = html("progress", { max: page.steps - 1, value: page.step, "aria-label": "Progress" });
    fill(main, html("div", { class: "bar progress" }, progress, page.kind === "game" && html("span", {}, page.heading)),
      body, html("footer", {}, button("Withdraw and delete my data", withdraw)));
    scrollTo(0, 0);
    if (page.kind === "game") return showTable(body, page.table, visit.signal, { onward: finish, tipsName: page.tips && `tips ${token}` });
    const parts = {
      text: () => button("Go on", finish, { class: "primary" }),
      questions: () => questionnaire(page, draftName, finish),
      done: () => [html("p", {}, "Your completion code is ", html("output", {}, page.code)),
        page.url && html("a", { class: "primary", href: page.url }, "Finish")],
    };
    fill(body, sheet(page.heading || page.title, paragraphs(page.text), parts[page.kind]()));
    ignoreSecondPress(body);
    body.querySelector("h1").focus();
  }

  try {
    await show(await call(""));
  } catch (error) {
    if (error.status !== 404) throw error;
    forget(token); // it was deleted, or is of an earlier study at this address
    location.replace("#");
  }
}
