"use strict";
// Builds the page's elements. Text goes in as text nodes, so nothing in the user's source can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);
const button = (text, onclick, pressed) => html("button", { onclick, "aria-pressed": pressed }, text);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const figure = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** Headings that start with `#` are those of figures. Each row is its class, and then its cells. */
function table(headings, rows) {
  const kind = (column) => ({ class: headings[column].startsWith("#") ? "figure" : null });
  const head = html("tr", {}, headings.map((text, column) => html("th", kind(column), text.replace("#", ""))));
  const row = ([name, ...cells]) => html("tr", { class: name }, cells.map((cell, column) => html("td", kind(column), cell)));
  return html("table", {}, head, rows.map(row));
}

/** A place is the number of a listing and that of a line. */
const isAt = (a, b) => a[0] === b[0] && a[1] === b[1];
const placeName = ([listing, line]) => `${view.program.listings[listing].file.split(/[/\\]/).pop()}:${line}`;

function link(text, follow) {
  return html("a", { href: "#", onclick: (event) => (event.preventDefault(), follow()) }, text);
}

function placeLinks(places, most = 6) {
  const links = places.slice(0, most).map((place, number) => [number ? ", " : "", link(placeName(place), () => chooseLine(place))]);
  return [links, places.length > most && ` and ${places.length - most} more`];
}
