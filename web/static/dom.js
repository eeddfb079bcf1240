// Making elements. Strings only ever become text, so no name or answer can become markup.

const SVG = "http://www.w3.org/2000/svg";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0 || value === "") element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(SVG, tag), attributes, children);

export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);

const SECOND_PRESS = 700; // milliseconds, which is more than a slow double click
const wakers = new WeakMap();

// Controls that have just appeared or moved may lie under a finger that is about to press again.
export function ignoreSecondPress(place) {
  for (const control of place.querySelectorAll("button, a, [type=radio]")) {
    control.setAttribute("aria-disabled", "true"); // unlike `disabled`, it keeps the focus
    clearTimeout(wakers.get(control));
    wakers.set(control, setTimeout(() => control.removeAttribute("aria-disabled"), SECOND_PRESS));
  }
}

// Enter, Space and our own keys all end in a click.
addEventListener("click", (event) => {
  if (!event.target.closest("[aria-disabled]")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});

export const paragraphs = (text) => text.split(/\n\s*\n/).map((part) => html("p", {}, part));

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const titled = (name) => name.split("_").map(capitalised).join(" ");

export const listed = (names) => new Intl.ListFormat("en").format(names);

export const sheet = (title, ...parts) =>
  html("section", { class: "sheet" }, html("h1", { tabindex: -1 }, title), parts);

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// What this browser remembers. Where it may not, the page's own address still holds the game.
export function recalled(name, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(name)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(name, JSON.stringify(value));
  } catch {
    // Nothing depends on it.
  }
  return value;
}

export function forgetAll(isUnwanted) {
  try {
    for (const name of Object.keys(localStorage).filter(isUnwanted)) localStorage.removeItem(name);
  } catch {
    // Then nothing was remembered.
  }
}
