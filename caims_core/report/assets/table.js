// The report's table of rows. It follows verdict.js in one module, and uses its functions.
const PAGE = 50;
const BANDS = ["unscored", "minimal", "low", "moderate", "high"];
const narrow = matchMedia("(max-width: 48rem)");
const collator = new Intl.Collator(undefined, { numeric: true });
const question = (row) => row.parts.find((one) => one.role === "question")?.pieces[0] ?? "";

function columnsOf(data) {
  const titles = (row) => row.tags.filter((tag) => !tag.startsWith("minor:")).map((tag) => data.tags[tag].title);
  const first = [
    { title: "Id", kind: "name", value: (row) => row.id },
    { title: "Score", kind: "figure", value: (row) => row.score },
    { title: "Band", kind: "band", value: (row) => [row.band, ...titles(row)].join(", "), rank: (row) => BANDS.indexOf(row.band) },
    ...(data.groupBy ? [{ title: data.groupBy, kind: "group", value: (row) => row.group }] : []),
  ];
  const kpis = data.kpis.map((kpi, i) => ({ title: kpi.key, kind: "figure", value: (row) => row.kpis[i] }));
  const last = { title: "Question", kind: "question", value: question };
  return narrow.matches ? first : [...first, ...kpis.slice(0, 8), last];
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

// Each word must begin a word of the row, so that "tau" does not find "restaurant".
function matcher(data, typed) {
  const patterns = (typed.match(/\S+/g) ?? []).map((word) =>
    new RegExp((/^[a-z]/i.test(word) ? "(?<![a-z])" : "") + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
  const words = (row) =>
    (row.words ??= [row.id, ...row.parts.flatMap((one) => [one.role === "call" ? one.label : "", one.pieces.join("")]), ...row.reasons.map((i) => data.shared[i])].join("\n"));
  return (row) => patterns.every((pattern) => pattern.test(words(row)));
}

function choicesOf(data) {
  const outcome = (row) => (row.passed == null ? "no verdict" : row.passed ? "pass" : "fail");
  const tags = (isAlert) => (row) => row.tags.filter((tag) => data.tags[tag].isAlert === isAlert);
  const title = (tag) => data.tags[tag].title;
  return [
    { name: "group", label: "Group", of: (row) => (data.groupBy ? [row.group] : []) },
    { name: "result", label: "Result", of: (row) => [outcome(row)] },
    { name: "finding", label: "Finding", of: tags(false), title },
    { name: "band", label: "Band", of: (row) => [row.band], order: (a, b) => BANDS.indexOf(a) - BANDS.indexOf(b) },
    { name: "alert", label: "Alert", of: tags(true), title },
  ].flatMap((choice) => {
    const counts = new Map();
    for (const value of data.rows.flatMap(choice.of)) counts.set(value, (counts.get(value) ?? 0) + 1);
    const options = [...counts.keys()].sort(choice.order ?? collator.compare)
      .map((value) => make("option", { value }, `${choice.title?.(value) ?? value} (${counts.get(value)})`));
    const field = make("select", { name: choice.name, "aria-label": choice.label }, make("option", { value: "" }, "any"), ...options);
    return counts.size ? [{ ...choice, field }] : [];
  });
}

function setUp(holder, place) {
  const data = JSON.parse(holder.querySelector("script").textContent), choices = choicesOf(data);
  let shown = data.rows, page = 0, order = null, columns;

  const search = make("input", { type: "search", name: "words" });
  const fields = [search, ...choices.map((choice) => choice.field)];
  const key = (name) => name + (place ? place + 1 : "");
  const turn = (step) => () => { page += step; draw(); };
  const back = make("button", { type: "button", onclick: turn(-1) }, "Previous");
  const on = make("button", { type: "button", onclick: turn(1) }, "Next");
  const status = make("span", { role: "status", class: "soft" });
  const head = make("tr", {}), body = make("tbody", {});
  const address = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

  function filter() {
    const matches = matcher(data, search.value);
    shown = data.rows.filter((row) => choices.every(({ field, of }) => !field.value || of(row).includes(field.value)) && matches(row));
    if (order) {
      const { column, sign } = order, value = column.rank ?? column.value;
      const compare = column.rank || column.kind === "figure" ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
      shown.sort((a, b) => sign * compare(value(a), value(b)));
    }
    page = 0;
    draw();
  }

  function changed() {
    const saved = address();
    for (const { name, value } of fields) value ? saved.set(key(name), value) : saved.delete(key(name));
    history.replaceState(null, "", `#${saved}`);
    filter();
  }

  function readAddress() {
    if (location.hash && !location.hash.includes("=")) return; // a link to a section
    for (const field of fields) field.value = address().get(key(field.name)) ?? "";
    filter();
    if (fields.some((field) => field.value)) holder.scrollIntoView();
  }

  function linkCauses() {
    for (const cell of holder.parentElement.querySelectorAll(".lead td:first-child")) {
      const name = cell.textContent;
      const tag = [`fault:${name}`, `minor:${name}`, `limit:${name.toLowerCase()}`].find((one) => data.tags[one]);
      if (tag) cell.replaceChildren(make("a", { href: `#${new URLSearchParams({ [key("finding")]: tag })}` }, name));
    }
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
    make("div", { class: "controls", oninput: changed }, make("label", {}, "Filter ", search),
      ...choices.map(({ label, field }) => make("label", {}, `${label} `, field))),
    make("div", { class: "controls" }, back, on, status),
    make("table", {}, make("thead", {}, head), body));
  narrow.addEventListener("change", layOut);
  addEventListener("hashchange", readAddress);
  layOut();
  linkCauses();
  readAddress();
}

document.querySelectorAll(".rows").forEach(setUp);
