// The parts that sections are built from. Strings only ever become text nodes or attribute values, never markup.

// Each outcome has a sign as well as a colour.
const SIGNS = { success: "✓", failure: "✕", warning: "!", recovered: "↻", skipped: "–", remark: "?", unknown: "·" };
const OUTCOME_WORDS = {
  success: "Succeeded",
  failure: "Failed",
  warning: "Warned",
  recovered: "Failed, then passed",
  skipped: "Skipped",
  unknown: "No result",
};

const toneOf = (outcome) => (Object.hasOwn(SIGNS, outcome) ? outcome : "unknown");
// Where there are many cells, only those that need a look have a sign.
const cellSign = (tone) => (tone === "success" || tone === "unknown" ? "" : SIGNS[tone]);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** element("a.note", {href}, ...children). The attributes are optional; null, false and "" children are dropped. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) made.setAttribute(name, value);
  }
  made.append(...present(children));
  return made;
}

const addTo = (id, ...children) => document.getElementById(id).append(...present(children));
const refill = (parent, ...children) => parent.replaceChildren(...present(children));
const note = (...children) => element("p.note", children);
const emptyState = (text) => element("p.empty", text);

function mark(outcome, label = OUTCOME_WORDS[toneOf(outcome)]) {
  const tone = toneOf(outcome);
  return element(`span.mark.${tone}`, { role: "img", "aria-label": label, title: label }, SIGNS[tone]);
}

/** Entries are [class, label, sign]. */
function legend(entries) {
  const item = ([tone, label, sign]) => element("li.labelled", element(`span.mark.${tone}`, sign), label);
  return element("ul.legend", entries.map(item));
}

/** Entries are [label, value, tone]. */
function figures(entries) {
  const figure = ([label, value, tone]) =>
    element(tone ? `div.${tone}` : "div", element("dt", label), element("dd", value));
  return element("dl.figures", entries.filter(Boolean).map(figure));
}

/** Bars in place of a trend, while there is only one day. Entries are [label, share of the full width, value]. */
function barList(entries) {
  function row([label, share, value]) {
    const bar = element("div.bar");
    bar.style.width = `${100 * share}%`;
    return element("li", element("div.clipped", label), element("div.track", bar), element("div", value));
  }
  return element("ul.bars", entries.map(row));
}

function button(label, onClick) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", onClick);
  return made;
}

/** One button for each item, if there is a choice to make. `choose` is called at once with `first`. */
function choices(items, first, label, choose) {
  const buttons = items.map((item) => button(label(item), () => select(item)));
  function select(item) {
    buttons.forEach((made, index) => made.setAttribute("aria-pressed", items[index] === item));
    choose(item);
  }
  select(first);
  return items.length > 1 && element("div.choices", buttons);
}

/** The first items as `draw` shows them, and a button that brings more. */
function firstOf(items, count, draw) {
  const holder = element("div.stack");
  function show(shown) {
    const more = `Show more (${formatNumber(items.length - shown)} left)`;
    refill(holder, draw(items.slice(0, shown)), items.length > shown && button(more, () => show(shown + 100)));
  }
  // One more item takes no more room than the button would.
  show(items.length === count + 1 ? items.length : count);
  return holder;
}

/** A search box. `show` is called with the items that match, at once and after each key. */
function searchBox(label, items, textOf, show) {
  const box = element("input", { type: "search", placeholder: label, "aria-label": label });
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    show(items.filter((item) => words.every((word) => textOf(item).toLowerCase().includes(word))));
  });
  show(items);
  return box;
}

const nodeAddress = (uniqueId) => `#${new URLSearchParams({ node: uniqueId })}`;

/** A link to the node's page, or to that of the node it tests; plain text if it has neither. */
function nodeLink(report, uniqueId, text) {
  const target = report.nodes.get(uniqueId) ?? report.nodes.get(report.tests.get(uniqueId)?.tested_unique_ids[0]);
  return target ? element("a", { href: nodeAddress(target.unique_id) }, text) : element("span", text);
}
