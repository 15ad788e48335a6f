// Each source's age against its thresholds.

const formatAge = (seconds) => formatSeconds(seconds > 60 ? Math.round(seconds / 60) * 60 : seconds);

function showFreshness(report) {
  const { sources } = report;
  if (!sources.length) return addTo("freshness", emptyState("No sources are known."));
  const ruled = sources.filter((source) => source.status !== null);
  if (!ruled.length) return addTo("freshness", emptyState("No source has a freshness rule."));
  if (ruled.every((source) => source.last_status === null)) {
    const waiting = `There are freshness rules for ${counted(ruled.length, "source")}, but no check has been loaded.`;
    return addTo("freshness", emptyState(`${waiting} Load the sources.json of dbt source freshness.`));
  }
  const unruled = sources.length - ruled.length;
  const fresh = ruled.filter((source) => source.status === "pass").length;
  addTo(
    "freshness",
    note(
      `${formatNumber(fresh)} of ${counted(ruled.length, "source")} passed the latest check.`,
      unruled > 0 && ` ${formatNumber(unruled)} more ${unruled === 1 ? "has" : "have"} no freshness rule.`,
    ),
    firstOf(ruled, 8, (shown) => sourceTable(report, shown)),
  );
}

function sourceTable(report, sources) {
  function row(source) {
    const tone = toneOf(source.outcome);
    const name = element("div.labelled", mark(tone, source.status), nodeLink(report, source.unique_id, source.name));
    const wasOnce = source.status === "not checked" && source.last_status && `, was ${source.last_status}`;
    const status = tone === "success" ? source.status : element(`span.toned.${tone}`, source.status, wasOnce);
    const age = element(
      "span",
      { title: source.checked_at ? `At ${formatTime(source.checked_at)}` : "" },
      formatAge(source.age_seconds),
    );
    const cells = [
      name,
      status,
      age,
      formatSeconds(source.warn_after_seconds),
      formatSeconds(source.error_after_seconds),
    ];
    return element(
      "tr",
      cells.map((cell) => element("td", cell)),
    );
  }
  const headings = ["Source", "Status", "Age", "Warns at", "Fails at"].map((text) =>
    element("th", { scope: "col" }, text),
  );
  return element(
    "div.scrolls",
    element("table.listing", element("thead", element("tr", headings)), element("tbody", sources.map(row))),
  );
}
