// The share of models and columns that are described and tested, over time.

const COVERAGE_MEASURES = [
  { key: "described_percent", label: "Models described", colourName: "accent", dash: [] },
  { key: "tested_percent", label: "Models tested", colourName: "change", dash: [] },
  { key: "documented_columns_percent", label: "Columns described", colourName: "accent", dash: [4, 3] },
  { key: "tested_columns_percent", label: "Columns tested", colourName: "change", dash: [4, 3] },
];

function showCoverage({ coverage }) {
  if (!coverage.length) return addTo("coverage", emptyState("Coverage needs a manifest.json with models in it."));
  const latest = coverage.at(-1);
  const measures = COVERAGE_MEASURES.filter(({ key }) => latest[key] !== null);
  const extent = `Of ${counted(latest.node_count, "model")} and ${counted(latest.column_count, "column")}.`;
  if (coverage.length === 1) {
    const bars = barList(measures.map(({ key, label }) => [label, latest[key] / 100, `${latest[key]}%`]));
    return addTo("coverage", note(`${extent} A trend appears from the second day.`), bars);
  }
  const now = figures(measures.map(({ key, label }) => [label, `${latest[key]}%`]));
  addTo("coverage", note(extent), now, coverageChart(coverage, measures));
}

function coverageChart(coverage, measures) {
  const line = ({ key, label, colourName, dash }, index) => ({
    label,
    data: coverage.map((day) => ({ x: day.day, y: day[key] })),
    borderColor: colour(colourName),
    borderDash: dash,
    borderWidth: index % 2 ? 1.5 : 2.5,
    pointRadius: 0,
    stepped: true,
    clip: false,
  });
  return chart("Coverage by day", 230, {
    type: "line",
    data: { datasets: measures.map(line) },
    options: {
      interaction: NEAREST_DAY,
      layout: { padding: { right: 112 } },
      scales: {
        x: daysAxis(coverage[0].day, coverage.at(-1).day),
        y: { min: 0, max: 100, ticks: { stepSize: 25, callback: (percent) => `${percent}%` } },
      },
      plugins: {
        tooltip: { callbacks: { title: dayAsTitle, label: ({ dataset, raw }) => `${dataset.label}: ${raw.y}%` } },
      },
    },
    plugins: [{ id: "labels", afterDatasetsDraw: labelLineEnds }],
  });
}

/** Name each line where it ends, so that nobody has to match colours. */
function labelLineEnds({ ctx, chartArea, scales, data }) {
  const lineHeight = 13;
  const lines = data.datasets.toSorted((a, b) => b.data.at(-1).y - a.data.at(-1).y);
  ctx.save();
  ctx.font = `500 11px ${Chart.defaults.font.family}`;
  ctx.textBaseline = "middle";
  let y = -Infinity;
  lines.forEach((line, index) => {
    const lowest = chartArea.bottom - (lines.length - 1 - index) * lineHeight;
    y = Math.min(lowest, Math.max(y + lineHeight, scales.y.getPixelForValue(line.data.at(-1).y)));
    ctx.fillStyle = line.borderColor;
    ctx.fillText(line.label, chartArea.right + 4, y);
  });
  ctx.restore();
}
