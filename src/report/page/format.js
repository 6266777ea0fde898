// Numbers as text, and elements. Whatever comes from the model goes in as a text node.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      node.addEventListener(name, value);
    else if (value != null)
      node.setAttribute(name, value);
  }
  for (const child of children.flat(2))
    if (child != null && child !== false) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const swatch = (colour) => html("span", {class: "swatch", style: `background:${colour}`});

function scaled(number, units) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; unit++) number /= 1000;
  return `${unit ? number.toPrecision(3) : number}${units[unit]}`;
}

const formatBytes = (bytes) => scaled(bytes, [" B", " kB", " MB", " GB", " TB"]);
const formatAmount = (amount) => scaled(amount, ["", " k", " M", " G", " T"]);
const formatSeconds = (seconds) => scaled(Math.round(seconds * 1e6), [" µs", " ms", " s"]);
const formatShare = (share) =>
  (share > 0 && share < 0.001 ? "<0.1%" : `${Math.floor(1000 * share + 1e-9) / 10}%`);
const formatDecibels = (decibels) => `${decibels.toFixed(1)} dB`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function formatShape({shape}) {
  if (!shape) return "unranked";
  const sizes = shape.map((size) => (size < 0 ? "?" : size)).join("×");
  return shape.length === 1 ? `[${sizes}]` : sizes || "scalar";
}

const sumOf = (items, valueOf) => items.reduce((sum, item) => sum + valueOf(item), 0);
const mostOf = (items, valueOf) => items.reduce((most, item) => Math.max(most, valueOf(item)), 0);

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

function showTooltip(event, ...lines) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(...lines.map((line) => html("div", {}, line)));
  tooltip.hidden = false;
  tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}
