// The list of nodes, and the page of the chosen one: its facts, its history and its neighbours.

const NEIGHBOURS_SHOWN = 8;
const BUILT_TYPES = ["model", "seed", "snapshot"];
const CHANGE_WORDS = new Map([
  ["added", "Added"],
  ["removed", "Removed"],
  ["sql", "SQL changed"],
  ["config", "Config changed"],
  ["macro", "A macro changed"],
  ["contract", "Contract changed"],
  ["docs", "Docs changed"],
]);

function showModels(report) {
  const trouble = (node) => ["skipped", "warning", "failure"].indexOf(node.outcome);
  const listed = [...report.nodes.values()]
    .filter((node) => BUILT_TYPES.includes(node.resource_type))
    .sort((a, b) => trouble(b) - trouble(a) || (b.recent_seconds ?? -1) - (a.recent_seconds ?? -1));
  if (!report.nodes.size) return addTo("models", emptyState("No models are known."));

  const picker = element("div.picker");
  const page = element("div.stack", { id: "model" });
  let chosen;

  function entry(node) {
    const link = { href: nodeAddress(node.unique_id), title: node.unique_id, "aria-current": node === chosen };
    const time = node.recent_seconds !== null && element("span.note", formatSeconds(node.recent_seconds));
    return element("a.labelled", link, nodeMark(node), element("span.clipped", node.name), time);
  }
  const list = (nodes) =>
    refill(
      picker,
      nodes.length ? firstOf(nodes, 60, (shown) => element("div", shown.map(entry))) : note("No model matches."),
    );
  function choose(node) {
    chosen = node;
    refillCharts(page, nodePage(report, node));
    for (const link of picker.querySelectorAll("a")) link.setAttribute("aria-current", link.title === node.unique_id);
  }
  function follow(hash) {
    const node = report.nodes.get(new URLSearchParams(hash.slice(1)).get("node"));
    if (!node) return;
    if (node !== chosen) choose(node);
    queueMicrotask(() => document.getElementById("models").scrollIntoView());
  }

  const box = searchBox(
    "Find by name, file or owner",
    listed,
    (node) => [node.name, node.file_path, node.owner].join(" "),
    list,
  );
  addTo("models", element("div.explorer", element("div.stack", box, picker), page));
  choose(
    report.nodes.get(new URLSearchParams(location.hash.slice(1)).get("node")) ??
      listed[0] ??
      report.nodes.values().next().value,
  );
  follow(location.hash);
  addEventListener("hashchange", () => follow(location.hash));
  // A click on the address that is already showing changes no hash, but should still go there.
  addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow(location.hash));
}

const nodeMark = (node) => mark(node.outcome, node.status ?? "No result");

function nodePage(report, node) {
  const facts = [
    node.resource_type,
    node.materialized !== node.resource_type && node.materialized,
    node.owner,
    node.file_path,
  ];
  const tests = [...report.tests.values()].filter((test) => test.tested_unique_ids.includes(node.unique_id));
  const testIds = new Set(tests.map((test) => test.unique_id));
  const concerns = report.status.concerns.filter(
    (concern, position) => node.concerns.includes(position) || testIds.has(concern.unique_id),
  );
  return [
    element("div", element("h3.name", node.name), note(present(facts).join(" · "))),
    node.description && element("p.description", node.description),
    concerns.length > 0 && concernList(report, concerns),
    BUILT_TYPES.includes(node.resource_type) && buildHistory(report, node),
    element("h3", "Parents and children"),
    node.is_in_manifest ? neighbours(report, node) : note("It is in no manifest, so its neighbours are unknown."),
    tests.length > 0 && report.test_days.length > 0 && [element("h3", "Tests"), testGrid(report, tests)],
    node.changes.length > 0 && [element("h3", "Changes"), changeList(node.changes)],
  ];
}

function buildHistory(report, node) {
  if (!report.histories.has(node.unique_id)) {
    const isEphemeral = node.materialized === "ephemeral";
    return emptyState(
      isEphemeral ? "An ephemeral model is never built by itself." : "No build of it in the days shown.",
    );
  }
  return [
    figures([
      ["Latest result", node.status ?? "–", node.outcome !== "success" && toneOf(node.outcome)],
      ["Last built", node.last_built_day ? formatDate(node.last_built_day) : "Never"],
      node.rank !== null && ["Recent builds", formatSeconds(node.recent_seconds)],
      node.rank !== null && ["Rank by time", formatNumber(node.rank)],
    ]),
    report.nights.length > 1 && [durationChart(report, node, 200), note(DURATION_KEY)],
  ];
}

function neighbours(report, node) {
  const parents = node.parents.map((id) => report.nodes.get(id)).filter(Boolean);
  const children = [...report.nodes.values()].filter((other) => other.parents.includes(node.unique_id));
  const box = (boxed) => {
    const name = boxed === node ? boxed.name : nodeLink(report, boxed.unique_id, boxed.name);
    const type = boxed.resource_type !== "model" && element("span.tag", boxed.resource_type.replace("_", " "));
    return element("div.labelled", nodeMark(boxed), element("span.clipped", { title: boxed.unique_id }, name), type);
  };
  const side = (name, nodes) =>
    nodes.length
      ? firstOf(nodes, NEIGHBOURS_SHOWN, (shown) =>
          element(
            `ul.${name}`,
            { "aria-label": name },
            shown.map((one) => element("li", box(one))),
          ),
        )
      : element(`p.note.${name}`, `No ${name}`);
  const graph = element("div.neighbours", side("parents", parents), box(node), side("children", children));
  graph.classList.toggle("has-parents", parents.length > 0);
  graph.classList.toggle("has-children", children.length > 0);
  return graph;
}

function changeList(changes) {
  const line = ({ day, change }) =>
    element("li", element("span.note", formatDate(day)), " ", CHANGE_WORDS.get(change) ?? change);
  return firstOf(changes.toReversed(), 5, (shown) => element("ul.changes", shown.map(line)));
}
