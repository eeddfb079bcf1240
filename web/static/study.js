// A participant's way through a study. The server says which step is due.

import { byHand, ownNonce, request, warn } from "./api.js";
import { button, fill, forgetAll, html, ignoreSecondPress, paragraphs, recalled, remember, sheet } from "./dom.js";
import { showTable } from "./table.js";

// Kept by id, as people may take turns at one browser.
const tokenName = (id) => `participant ${id?.trim().replaceAll(" ", "+")}`; // as the server reads it

// Only this participant's, as others may use the same browser.
const forget = (token) => forgetAll((name) => name.includes(token) || recalled(name) === token);

export async function showConsent(main, { title, consent, id_parameter }, signal) {
  document.title = title;
  const ownName = tokenName(new URLSearchParams(location.search).get(id_parameter));
  const earlier = recalled(ownName);
  if (earlier) return location.replace(`#participant=${earlier}`);
  const query = location.search.slice(1);
  const { declined_url } = await request("study/arrival", { body: { query }, signal });

  async function agree(event) {
    const body = { query, nonce: ownNonce, by_hand: byHand(event) };
    const { token } = await request("study/consent", { body });
    location.replace(`#participant=${remember(ownName, token)}`);
  }
  const decline = () => fill(main, sheet(title, html("p", {}, "Nothing has been stored. You may close this page."),
    declined_url && html("a", { class: "primary", href: declined_url }, "Return to where you were invited")));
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

const keepIt = "Keep this page's address. From any browser it lets you continue, see your code or withdraw.";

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
    remember(tokenName(page.id), token); // so that her invitation leads here, also from a new address
    const body = html("div");
    const progress = html("progress", { max: page.steps - 1, value: page.step, "aria-label": "Progress" });
    fill(main, html("div", { class: "bar progress" }, progress, page.kind === "game" && html("span", {}, page.heading)),
      body, html("footer", {}, html("p", {}, keepIt), button("Withdraw and delete my data", withdraw)));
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
    if (error.status === 404) forget(token); // it was deleted, or is of an earlier study at this address
    throw error;
  }
}
