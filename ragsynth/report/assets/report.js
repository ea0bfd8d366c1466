"use strict";
// The list of questions. Text enters the page as text nodes only, never as markup.

const PAGE = 50;
const LOW = 0.5;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const words = (name) => name.replaceAll("_", " ");
const view = { key: null, descending: false, matches: [], shown: 0 };

for (const q of data.questions) {
  const scored = q.values.filter((value) => value !== null);
  q.overall = scored.reduce((sum, value) => sum + value, 0) / (scored.length || 1);
  q.searched = folded([q.id, q.question, q.response, ...Object.values(q.columns)].join("\n"));
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// `borders` holds the start and the end of each mark in turn.
function marked(text, borders = [], className = "") {
  const paragraph = element("p", "text");
  [...borders, text.length].forEach((end, at) => {
    const piece = text.slice(borders[at - 1] ?? 0, end);
    paragraph.append(at % 2 ? element("mark", className, piece) : piece);
  });
  return paragraph;
}

function detail(q) {
  const panel = element("div", "panel");
  const add = (title, content) => panel.append(element("h3", "", title), content);
  const addList = (title, tag, className, items) =>
    items.length && add(title, element(tag, className, ...items.map((item) => element("li", "", item))));
  // Without this, a browser may draw kanji in their Chinese forms.
  if (q.columns.language === "ja") panel.lang = "ja";

  if (q.cause) add(`Diagnosis: ${data.causes[q.cause].stage}`, marked(data.causes[q.cause].advice));
  if (q.error) add("The target failed", marked(q.error));
  if (q.response !== null) add("Answer", marked(q.response, q.marks, "unsupported"));
  addList("Claims that the contexts do not support", "ul", "", q.unsupported);
  if (q.reference) add("Reference", marked(q.reference));
  addList("Evidence needed", "ul", "", q.evidence);
  const contexts = q.contexts.map(([at, borders]) => marked(data.contexts[at], borders, "evidence"));
  addList("Contexts retrieved, with any evidence marked", "ol", "contexts", contexts);
  addList("Not scored", "ul", "", q.unscored);
  const facts = Object.entries({ id: q.id, ...q.columns }).map(([key, value]) => `${words(key)}: ${value}`);
  panel.append(element("p", "muted", facts.join(" · ")));

  const cell = element("td", "", panel);
  cell.colSpan = data.metrics.length + 2;
  return element("tr", "detail", cell);
}

function row(q) {
  const opener = element("button", "", q.question);
  opener.ariaExpanded = "false";
  if (q.columns.language === "ja") opener.lang = "ja";
  const values = q.values.map((value) =>
    value === null ? element("td", "", "–") : element("td", value < LOW ? "low" : "", value.toFixed(2)));
  const cause = element("td", "muted", words(q.cause ?? ""));
  const line = element("tr", "question", element("td", "long", opener), cause, ...values);
  line.addEventListener("click", () => {
    const open = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!open);
    if (open) line.nextElementSibling.remove();
    else line.after(detail(q));
  });
  return line;
}

function order(a, b) {
  if (view.key === null) return Boolean(b.cause) - Boolean(a.cause) || a.overall - b.overall;
  const [x, y] = [a, b].map((q) => (view.key in q ? q[view.key] : q.values[view.key]));
  if (x === null || y === null) return (x === null) - (y === null); // last, in either direction
  return (typeof x === "string" ? x.localeCompare(y) : x - y) * (view.descending ? -1 : 1);
}

// Only a page of rows is drawn at a time, which keeps thousands of questions quick.
function showMore() {
  byId("rows").append(...view.matches.slice(view.shown, view.shown + PAGE).map(row));
  view.shown = Math.min(view.shown + PAGE, view.matches.length);
  byId("count").textContent = `${view.shown} of ${view.matches.length} shown`;
  byId("more").hidden = view.shown === view.matches.length;
}

function refresh() {
  const terms = folded(byId("search").value).split(/\s+/);
  const cause = byId("cause").value;
  view.matches = data.questions
    .filter((q) => (!cause || q.cause === cause) && terms.every((term) => q.searched.includes(term)))
    .sort(order);
  view.shown = 0;
  byId("rows").replaceChildren();
  showMore();
}

for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => {
    view.descending = view.key === button.dataset.sort && !view.descending;
    view.key = button.dataset.sort;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    button.parentElement.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
    refresh();
  });
}
for (const link of document.querySelectorAll("[data-cause]")) {
  link.addEventListener("click", () => {
    byId("search").value = "";
    byId("cause").value = link.dataset.cause;
    refresh();
  });
}
byId("search").addEventListener("input", refresh);
byId("cause").addEventListener("change", refresh);
byId("more").addEventListener("click", showMore);
refresh();
