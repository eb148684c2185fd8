// Elements, the tooltip and colours. Names from a trace only ever become text nodes.

const TIP_DISTANCE = 14;
const COPIED_MS = 1200;
export const SERIES_COLOURS = 7;

// `what` is "tag.class.class". Attributes that start with "on" are listeners.
export function make(what, attributes = {}, ...children) {
  const [tag, ...classes] = what.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

// Children can be nested lists, and those that are null, false or empty are left out.
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export function button(label, onclick) {
  return make("button", { type: "button", onclick }, label);
}

export function commandLine(command) {
  const code = make("code", {}, command);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
      setTimeout(() => fill(copy, "Copy"), COPIED_MS);
    } catch {
      getSelection().selectAllChildren(code);
    }
  });
  return make("span.command", {}, code, copy);
}

// A line of a legend or a tooltip.
export function keyLine(colourName, label, value) {
  return make(
    "div.key",
    {},
    make("span.swatch", { style: colourName && `background: var(${colourName})` }),
    make("span.clip", { title: label }, label),
    make("span.value", {}, value),
  );
}

export function styleValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

export function showTip(x, y, ...content) {
  const tip = fill(document.getElementById("tip"), content);
  tip.hidden = false;
  tip.style.left = "0";
  const { width, height } = tip.getBoundingClientRect();
  const place = (at, size, room) =>
    `${Math.max(0, at + TIP_DISTANCE + size < room ? at + TIP_DISTANCE : at - TIP_DISTANCE - size)}px`;
  tip.style.left = place(x, width, document.documentElement.clientWidth);
  tip.style.top = place(y, height, innerHeight);
}

export function hideTip() {
  document.getElementById("tip").hidden = true;
}
