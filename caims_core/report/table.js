"use strict";
// The table of rows. Users' text only ever enters the page as text nodes.
const PAGE = 50;
const narrow = matchMedia("(max-width: 48rem)");

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const figure = (value) => (value == null ? "-" : String(Math.round(value * 10) / 10));
const question = (row) => (row.parts.find(([label]) => label === "Question") ?? ["", ""])[1];
const collator = new Intl.Collator(undefined, { numeric: true });

function columnsOf(data) {
  const first = [
    { title: "Id", kind: "name", value: (row) => row.id },
    { title: "Score", kind: "figure", value: (row) => row.score },
    { title: "Band", kind: "band", value: (row) => [row.band, ...row.flags].join(", ") },
  ];
  const kpis = data.kpis.map((kpi, i) => ({ title: kpi.key, kind: "figure", value: (row) => row.kpis[i] }));
  const last = { title: "Question", kind: "question", value: question };
  return narrow.matches ? first : [...first, ...kpis.slice(0, 8), last];
}

function opened(data, row) {
  const said = (indexes, kind) => indexes.map((i) => make("p", { class: kind }, data.shared[i]));
  const mark = (kind, label, value) =>
    make("p", { class: `mark ${kind}` }, make("span", {}, label), make("span", {}, figure(value)));
  let next = 0;
  const marks = data.kpis.flatMap((kpi, i) => [
    mark("kpi", `${kpi.key}, ${kpi.label.toLowerCase()}`, row.kpis[i]),
    ...kpi.subscores.map(([key, label]) => mark("", label && label !== key ? `${key}: ${label}` : key, row.subscores[next++])),
  ]);
  const parts = row.parts.flatMap(([label, text]) => [
    make("dt", {}, label),
    make("dd", { class: "text", dir: "auto" }, text),
  ]);
  return make("div", { class: "opened" },
    make("div", {}, ...said(row.reasons, ""), ...said(row.notices, "caveat"), make("dl", {}, ...parts)),
    make("div", {}, ...(row.score == null ? [] : marks), ...said([row.origin], "soft")));
}

// A row remembers that it is open, through a sort or the turning of a phone.
function lines(data, columns, row) {
  const button = make("button", { type: "button", "aria-expanded": String(!!row.open), onclick: toggle }, row.id);
  const cell = (column, i) => {
    const value = column.value(row);
    return make("td", { class: column.kind }, !i ? button : column.kind === "figure" ? figure(value) : value.slice(0, 200));
  };
  const element = make("tr", {}, ...columns.map(cell));
  const details = () => make("tr", {}, make("td", { colspan: columns.length }, opened(data, row)));
  function toggle() {
    row.open = !row.open;
    button.setAttribute("aria-expanded", String(row.open));
    if (row.open) element.after(details());
    else element.nextSibling.remove();
  }
  return row.open ? [element, details()] : [element];
}

function setUp(holder) {
  const data = JSON.parse(holder.querySelector("script").textContent);
  const kinds = [...new Set(data.rows.flatMap((row) => [row.band, ...row.flags]))].sort();
  let shown = data.rows, page = 0, order = null, columns;

  const search = make("input", { type: "search", oninput: filter });
  const kind = make("select", { onchange: filter },
    make("option", { value: "" }, "all rows"), ...kinds.map((name) => make("option", {}, name)));
  const turn = (step) => () => { page += step; draw(); };
  const back = make("button", { type: "button", onclick: turn(-1) }, "Previous");
  const on = make("button", { type: "button", onclick: turn(1) }, "Next");
  const status = make("span", { role: "status", class: "soft" });
  const head = make("tr", {}), body = make("tbody", {});

  function filter() {
    const wanted = search.value.toLowerCase();
    const words = (row) =>
      (row.words ??= [row.id, ...row.parts.map((part) => part[1]), ...row.reasons.map((i) => data.shared[i])].join("\n").toLowerCase());
    shown = data.rows.filter((row) =>
      (!kind.value || row.band === kind.value || row.flags.includes(kind.value)) && (!wanted || words(row).includes(wanted)));
    if (order) {
      const { column, sign } = order;
      const compare = column.kind === "figure" ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
      shown.sort((a, b) => sign * compare(column.value(a), column.value(b)));
    }
    page = 0;
    draw();
  }

  function heading(column) {
    const cell = make("th", { class: column.kind, scope: "col" }, make("button", { type: "button", onclick: sort }, column.title));
    function sort() {
      order = { column, sign: order?.column === column ? -order.sign : 1 };
      for (const other of head.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
      filter();
    }
    return cell;
  }

  function draw() {
    const rows = shown.slice(page * PAGE, (page + 1) * PAGE), end = page * PAGE + rows.length;
    body.replaceChildren(...rows.flatMap((row) => lines(data, columns, row)));
    status.textContent = rows.length ? `${page * PAGE + 1} to ${end} of ${shown.length}` : "No row matches";
    back.disabled = page === 0;
    on.disabled = end >= shown.length;
  }

  function layOut() {
    columns = columnsOf(data);
    head.replaceChildren(...columns.map(heading));
    draw();
  }

  holder.querySelector(".fallback").replaceWith(
    make("div", { class: "controls" }, make("label", {}, "Filter ", search), make("label", {}, "Show ", kind), back, on, status),
    make("table", {}, make("thead", {}, head), body));
  narrow.addEventListener("change", layOut);
  layOut();
}

document.querySelectorAll(".rows").forEach(setUp);
