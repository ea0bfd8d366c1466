"use strict";
// The list of questions. Text enters the page as text nodes only, never as markup.
// The address after # holds all that is shown, so a view can be linked to and Back returns to it.

const PAGE = 50;
const LOW = 0.5;
const FOLDED_FROM = 700; // characters
const MOST_TAG_VALUES = 300;
const FILTERS = ["search", "fell", "cause", "tag"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const words = (name) => name.replaceAll("_", " ");
const shown = (value) => (value === null ? "–" : value.toFixed(2));
const state = () => new URLSearchParams(location.hash.slice(1));
const view = { key: null, matches: [], shown: 0 };

function once(make) {
  let made;
  return () => (made ??= make());
}
// The details are most of the file, and are read only when they are first needed.
const details = once(() => JSON.parse(byId("details").textContent));
const searchedContexts = once(() => details().contexts.map(folded));

data.questions.forEach((q, at) => {
  const scored = q.values.filter((value) => value !== null);
  q.at = at;
  q.overall = scored.reduce((sum, value) => sum + value, 0) / (scored.length || 1);
  q.change = q.before ? q.values.reduce((sum, v, n) => sum + (q.before[n] === null ? 0 : (v ?? 0) - q.before[n]), 0) : 0;
});

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function withState(changes) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return `#${next}`;
}

function go(changes, replacing = false) {
  history[replacing ? "replaceState" : "pushState"](null, "", withState(changes));
  refresh();
}

// `borders` holds the start and the end of each mark in turn.
function marked(text, borders = [], className = "") {
  if (!text.trim()) return element("p", "muted", "(empty)");
  const paragraph = element("p", "text");
  [...borders, text.length].forEach((end, at) => {
    const piece = text.slice(borders[at - 1] ?? 0, end);
    paragraph.append(at % 2 ? element("mark", className, piece) : piece);
  });
  if (text.length < FOLDED_FROM) return paragraph;
  // Folded, it shows the place of its first mark.
  const from = Math.max(0, (borders[0] ?? 0) - 60);
  const near = borders.slice(0, 2).map((at) => Math.min(at - from, 260));
  const preview = marked(text.slice(from, from + 260), near, className);
  preview.prepend(from ? "…" : "");
  preview.append("… ", element("span", "muted", `show all ${text.length.toLocaleString("en")} characters`));
  return element("details", "fold", element("summary", "", preview), paragraph);
}

function section(title, ...content) {
  return [element("h4", "", title), ...content];
}

function list(title, items, tag = "ul", className = "") {
  return items.length ? section(title, element(tag, className, ...items.map((item) => element("li", "", item)))) : [];
}

function side(title, className, reply, values, lost) {
  const having = (verdicts, stance) => verdicts.filter((each) => each[1] === stance).map((each) => each[0]);
  const scores = data.metrics.map((name, at) => element("li", "", `${name} `, element("b", "", shown(values[at]))));
  const answer = reply.response === null ? element("p", "muted", "The reply has no answer.") : marked(reply.response, reply.marks, "unsupported");
  const contexts = (reply.contexts ?? []).map(([at, borders]) => marked(details().contexts[at], borders, lost ? "evidence lost" : "evidence"));
  const none = reply.contexts ? "Nothing was retrieved." : "The reply has no contexts.";
  return element(
    "div", `side ${className}`,
    ...(title ? [element("h3", "", title)] : []),
    element("ul", "facts", ...scores),
    ...(reply.error ? section("The target failed", marked(reply.error)) : [
      ...section("Answer", answer),
      ...list("Claims that the contexts contradict", having(reply.claims, "contradicted")),
      ...list("Claims that are not in the contexts", having(reply.claims, "absent")),
      ...list("Key facts that the answer contradicts", having(reply.facts, "contradicted")),
      ...list("Key facts that the answer does not give in full", having(reply.facts, "absent")),
      ...(contexts.length ? list("Contexts, with any evidence marked", contexts, "ol", "contexts") : section("Contexts", element("p", "muted", none))),
      ...list("Not scored", reply.unscored),
    ]),
  );
}

function detail(q) {
  const more = details().questions[q.at];
  const [stage, advice] = data.causes[q.fell ?? q.cause] ?? [];
  const evidence = more.evidence.map((quote, at) =>
    more.lost.includes(at) ? element("span", "", element("mark", "lost", quote), " ", element("span", "badge regressed", "lost")) : marked(quote));
  const facts = Object.entries({ id: q.id, ...q.columns }).map(([key, value]) => `${words(key)}: ${value}`);
  const allLost = more.lost.length > 0 && more.lost.length === more.evidence.length;
  const panel = element(
    "div", "panel",
    ...(stage ? section(`${q.fell ? "Why it fell" : "Diagnosis"}: ${stage}`,
      element("p", "", ...advice.split("`").map((part, at) => (at % 2 ? element("code", "", part) : part)))) : []),
    ...list("Earlier turns", more.history.map((turn) => marked(turn)), "ol"),
    ...(more.reference ? section("Reference", marked(more.reference)) : []),
    ...list("Evidence needed", evidence),
    element("div", "sides",
      ...(more.before ? [side("Before", "before", more.before, q.before, allLost)] : []),
      side(more.before && "Now", "now", more.now, q.values, false)),
    element("p", "muted", facts.join(" · ")),
  );
  // Without this, a browser may draw kanji in their Chinese forms.
  if (q.columns.language === "ja") panel.lang = "ja";
  const cell = element("td", "", panel);
  cell.colSpan = data.metrics.length + 2;
  return element("tr", "detail", cell);
}

function row(q) {
  const link = element("a", "", q.question);
  link.href = withState({ q: q.id });
  link.draggable = false;
  link.ariaExpanded = "false";
  if (q.columns.language === "ja") link.lang = "ja";
  const values = q.values.map((value, at) => {
    const was = q.before && shown(q.before[at]) !== shown(value) ? [element("small", "", `${shown(q.before[at])} → `)] : [];
    const cell = element("td", value !== null && value < LOW ? "low" : "", ...was, shown(value));
    cell.dataset.label = words(data.metrics[at]);
    return cell;
  });
  const cause = element("td", "muted", words(q.fell ?? q.cause ?? ""));
  const line = element("tr", "question", element("td", "long", link), cause, ...values);
  line.question = q;
  // A browser selects no text from within a link, so during a drag this is none.
  link.addEventListener("mousedown", (event) => event.button || event.ctrlKey || event.metaKey || link.removeAttribute("href"));
  line.addEventListener("mouseup", () => (link.href = withState({ q: q.id })));
  line.addEventListener("mouseleave", () => (link.href = withState({ q: q.id })));
  line.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!line.contains(getSelection().anchorNode) || getSelection().isCollapsed) go({ q: state().get("q") === q.id ? "" : q.id });
  });
  return line;
}

function matching(asked) {
  const terms = folded(asked.get("search") ?? "").split(/\s+/).filter(Boolean);
  const [fell, cause, tag] = ["fell", "cause", "tag"].map((name) => asked.get(name));
  const holding = terms.map((term) => searchedContexts().map((text) => text.includes(term)));
  function holdsTerms(q) {
    const { reference, evidence, now, before } = details().questions[q.at];
    q.searched ??= folded([q.id, q.question, reference, ...evidence, now.response, before?.response, ...Object.values(q.columns)].join("\n"));
    return terms.every((term, n) => q.searched.includes(term) || now.contexts?.some(([at]) => holding[n][at]));
  }
  const hasTag = (q) => tag.endsWith(":(none)")
    ? !q.columns[tag.slice(0, -":(none)".length)]
    : Object.entries(q.columns).some(([name, value]) => `${name}:${value}` === tag);
  return data.questions.filter((q) =>
    (!fell || (fell === "any" ? q.fell : q.fell === fell)) && (!cause || q.cause === cause) && (!tag || hasTag(q)) && (!terms.length || holdsTerms(q)));
}

function order(sort) {
  const key = sort.replace(/^-/, "");
  return (a, b) => {
    if (!key) return Boolean(b.fell) - Boolean(a.fell) || (a.fell && a.change - b.change) || Boolean(b.cause) - Boolean(a.cause) || a.overall - b.overall;
    const [x, y] = [a, b].map((q) => (key === "cause" ? q.fell ?? q.cause : q[key] ?? q.values[key] ?? null));
    if (x === null || y === null) return (x === null) - (y === null); // last, in either direction
    return (typeof x === "string" ? x.localeCompare(y) : x - y) * (key === sort ? 1 : -1);
  };
}

// Only a page of rows is drawn at a time, which keeps thousands of questions quick.
function showMore(count = PAGE) {
  const rows = view.matches.slice(view.shown, view.shown + count).map(row);
  byId("rows").append(...rows);
  view.shown += rows.length;
  byId("count").textContent = `${view.shown} of ${view.matches.length} shown`;
  byId("more").hidden = view.shown === view.matches.length;
  return rows;
}

function refresh() {
  const asked = state();
  const sort = asked.get("sort") ?? "";
  const key = JSON.stringify([sort, ...FILTERS.map((name) => asked.get(name))]);
  if (key !== view.key) {
    const tag = asked.get("tag");
    if (tag && ![...byId("tag").options].some((option) => option.value === tag)) byId("tag").append(new Option(tag, tag));
    for (const name of FILTERS) if (byId(name).value !== (asked.get(name) ?? "")) byId(name).value = asked.get(name) ?? "";
    for (const button of document.querySelectorAll("[data-sort]")) {
      button.parentElement.ariaSort = { [button.dataset.sort]: "ascending", [`-${button.dataset.sort}`]: "descending" }[sort] ?? null;
    }
    Object.assign(view, { key, matches: matching(asked).sort(order(sort)), shown: 0 });
    byId("rows").replaceChildren();
    showMore();
  }
  const place = view.matches.findIndex((q) => q.id === asked.get("q"));
  if (place >= view.shown) showMore(place + 1 - view.shown);
  document.querySelector(".detail")?.remove();
  let opened = null;
  for (const line of byId("rows").querySelectorAll(".question")) {
    const isOpen = line.question === view.matches[place];
    line.querySelector("a").ariaExpanded = String(isOpen);
    if (isOpen) (opened = line).after(detail(line.question));
  }
  opened?.scrollIntoView({ block: "nearest" });
  return opened;
}

function follow() {
  const opened = refresh();
  if (location.hash.includes("=")) (opened ?? byId("questions")).scrollIntoView();
}

const tags = new Map();
for (const q of data.questions) {
  for (const [name, value] of Object.entries(q.columns)) tags.set(name, (tags.get(name) ?? new Set()).add(value));
}
for (const [name, values] of tags) {
  if (values.size > MOST_TAG_VALUES) continue;
  const group = element("optgroup", "", ...[...values].sort().map((value) => new Option(value.slice(0, 60), `${name}:${value}`)));
  group.label = words(name);
  byId("tag").append(group);
}
for (const button of document.querySelectorAll("[data-sort]")) {
  const key = button.dataset.sort;
  button.addEventListener("click", () => go({ sort: state().get("sort") === key ? `-${key}` : key }));
}
for (const name of FILTERS) {
  // A search is one step of the history, however many letters it takes.
  byId(name).addEventListener("input", () => go({ [name]: byId(name).value, q: "" }, name === "search" && state().has(name)));
}
byId("more").addEventListener("click", () => showMore()[0].querySelector("a").focus());
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
follow();
