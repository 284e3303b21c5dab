// Draws a verdict, in the report and in the server's pages. Users' text enters as text nodes. The
// one exception is a part's `html`, which our own renderer made from Markdown, with raw HTML off.
const FOLD_OVER = 1500;

export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const figure = (value) => (value == null ? "-" : String(Math.round(value * 10) / 10));

// It moves the tokens and parses no number, so a long id keeps all its digits.
function indented(text) {
  try {
    if (text.length < 60 || typeof JSON.parse(text) !== "object") return text;
  } catch {
    return text;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return text.replace(/"(?:\\.|[^"\\])*"|[{[]\s*[}\]]|[{}[\],:]|\s+/g, (token) => {
    if (token[0] === '"') return JSON.stringify(JSON.parse(token)).replace(/\p{Bidi_Control}/gu, "\ufffd");
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    return token === "," ? token + line() : token === ":" ? ": " : token.trim();
  });
}

function switcher(titles, flip) {
  let pressed = 0;
  const onclick = () => { button.textContent = titles[++pressed % 2]; flip(); };
  const button = make("button", { type: "button", class: "link", onclick }, titles[0]);
  return button;
}

function part({ role, label, pieces, html, isQuoted }) {
  const title = make("p", { class: "label" }, isQuoted ? make("mark", {}, label) : label), whole = pieces.join("");
  const box = make("div", { class: `part ${role}` }, title);
  if (role === "gap") return box;
  if (!whole.trim()) return box.append(make("p", { class: "soft" }, make("em", {}, "(empty)"))), box;
  const shown = pieces.length > 1 ? pieces : [indented(whole)];
  const isCode = role === "call" || role === "result" || shown[0] !== pieces[0];
  const plain = make("p", { class: isCode ? "text code" : "text", dir: "auto" },
    ...shown.map((piece, n) => (n % 2 ? make("mark", {}, piece) : piece)));
  const body = make("div", {}, plain);
  if (html) {
    const markdown = make("div", { class: "markdown", dir: "auto" });
    markdown.innerHTML = html;
    body.replaceChildren(markdown);
    title.append(" ", switcher(["Show as written", "Show formatted"], () => body.replaceChildren(plain.isConnected ? markdown : plain)));
  }
  box.append(body);
  if (whole.length > FOLD_OVER && pieces.length === 1 && role !== "response" && role !== "question") {
    body.className = "folded";
    box.append(switcher([`Show all ${whole.length.toLocaleString("en")} characters`, "Show less"], () => body.classList.toggle("folded")));
  }
  return box;
}

function subscores(data, row) {
  const line = (kind, label, value) =>
    make("p", { class: `mark ${kind}` }, make("span", {}, label), make("span", {}, figure(value)));
  let next = 0;
  return row.score == null ? [] : data.kpis.flatMap((kpi, i) => [
    line("kpi", `${kpi.key}, ${kpi.label.toLowerCase()}`, row.kpis[i]),
    ...kpi.subscores.map(([key, label]) => line("", label && label !== key ? `${key}: ${label}` : key, row.subscores[next++])),
  ]);
}

// Of the marks around a finding, its own is the one that shares the most of its quote's letters.
function quoteLink(quote) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  function onclick({ target }) {
    const fit = (mark, own = letters(mark.textContent), wanted = letters(quote)) =>
      own.includes(wanted) ? wanted.length + 1 / (own.length || 1) : wanted.includes(own) ? own.length : 0;
    const [mark] = [...target.closest(".opened, article")?.querySelectorAll("mark") ?? []].sort((a, b) => fit(b) - fit(a));
    mark?.setAttribute("tabindex", "-1");
    mark?.focus({ preventScroll: true });
    mark?.scrollIntoView({ block: "center" });
  }
  return make("button", { type: "button", class: "link", onclick }, "Show the quote");
}

function opened(data, row) {
  const said = (index, kind, quote) => make("p", { class: kind }, data.shared[index], ...(quote ? [" ", quoteLink(quote)] : []));
  const [word, style] = row.passed == null ? ["no verdict", "warning"] : row.passed ? ["pass", "good"] : ["fail", "bad"];
  const reasons = [
    make("p", {}, make("strong", { class: "score" }, row.score == null ? "Unscored" : figure(row.score)), " ",
      make("span", { class: `badge caims-${style}` }, word)),
    ...row.reasons.map((index, n) => said(index, n < row.faults ? "fault" : "", row.quotes[n])),
    ...row.notices.map((index) => said(index, "caveat")),
  ];
  const details = [...subscores(data, row), said(row.origin, "soft")];
  if (!row.parts.length) return make("div", {}, ...reasons, make("details", {}, make("summary", {}, "KPIs and sub-scores"), ...details));
  return make("div", { class: "opened" },
    make("div", { class: "reasons" }, ...reasons), make("div", { class: "parts" }, ...row.parts.map(part)), make("div", {}, ...details));
}

export function drawVerdicts() {
  for (const source of document.querySelectorAll(".verdict > script")) {
    const data = JSON.parse(source.textContent);
    source.replaceWith(data.rows ? opened(data, data.rows[0]) : make("div", {}, ...data.map(part)));
  }
}
