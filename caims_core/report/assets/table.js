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
    const options = [...new Set(data.rows.flatMap(choice.of))].sort(choice.order ?? collator.compare).map((value) => make("option", { value }));
    const field = make("select", { name: choice.name, "aria-label": choice.label }, make("option", { value: "" }, "any"), ...options);
    return options.length ? [{ ...choice, field, options }] : [];
  });
}

function setUp(holder, place) {
  const data = JSON.parse(holder.querySelector("script").textContent), choices = choicesOf(data);
  let shown = data.rows, page = 0, order = null, columns;

  const search = make("input", { type: "search", name: "words" });
  const fields = [search, ...choices.map((choice) => choice.field)];
  const key = (name) => name + (place ? place + 1 : "");
  const pagers = [false, true].map((isBelow) => {
    const turn = (step) => () => { page += step; draw(); isBelow && holder.scrollIntoView(); };
    const [back, on] = [["Previous", -1], ["Next", 1]].map(([title, step]) => make("button", { type: "button", onclick: turn(step) }, title));
    const status = make("span", { class: "soft", ...(isBelow ? {} : { role: "status" }) });
    return { back, on, status, isBelow, element: make("div", { class: "controls" }, back, on, status) };
  });
  const head = make("tr", {}), body = make("tbody", {});
  const address = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

  function filter() {
    const found = data.rows.filter(matcher(data, search.value));
    const fitting = (except) => found.filter((row) => choices.every(({ field, of }) => field === except || !field.value || of(row).includes(field.value)));
    for (const { field, of, options, title } of choices) {
      const counts = new Map();
      for (const value of fitting(field).flatMap(of)) counts.set(value, (counts.get(value) ?? 0) + 1);
      for (const option of options) option.textContent = `${title?.(option.value) ?? option.value} (${counts.get(option.value) ?? 0})`;
    }
    shown = fitting();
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
    for (const { back, on, status, isBelow, element } of pagers) {
      status.textContent = rows.length ? `${page * PAGE + 1} to ${end} of ${shown.length}` : "No row matches";
      back.disabled = page === 0;
      on.disabled = end >= shown.length;
      element.hidden = isBelow && shown.length <= PAGE;
    }
  }

  function layOut() {
    columns = columnsOf(data);
    head.replaceChildren(...columns.map(heading));
    draw();
  }

  holder.querySelector(".fallback").replaceWith(
    make("div", { class: "controls", oninput: changed }, make("label", {}, "Filter ", search),
      ...choices.map(({ label, field }) => make("label", {}, `${label} `, field))),
    pagers[0].element, make("table", {}, make("thead", {}, head), body), pagers[1].element);
  narrow.addEventListener("change", layOut);
  addEventListener("hashchange", readAddress);
  layOut();
  linkCauses();
  readAddress();
}

// Following a link to a section would replace the filters in the address.
document.querySelector("header nav")?.addEventListener("click", (event) => {
  if (!event.target.hash) return;
  event.preventDefault();
  document.querySelector(event.target.hash).scrollIntoView();
});
drawVerdicts();
document.querySelectorAll(".rows").forEach(setUp);
