// The first screen: what the trace is, the findings, and the summary's panels.
import { panels, rowsOf, tables, trace, warnings } from "./data.js";
import { commandLine, make } from "./dom.js";
import { cellText, count, duration, roughSpan } from "./format.js";

const PANEL_ROWS = 3;
const BOOT_PANEL_ROWS = 5;

// As struct panel in analysis/analysis.h.
const BOOT_PANELS = [
  ["CPU time", "[{cpu_ns} in ]{processes} processes", "boot_commands", "{comm}", "cpu_ns"],
  ["Waiting for a CPU", "", "boot_cpu_waits", "{comm} {pid}", "cpu_wait_ns"],
  ["Waiting for I/O", "", "boot_io", "{comm} {pid}", "io_delay_ns"],
  [
    "Disks",
    "[{read_bytes} read, {written_bytes} written]",
    "boot_disks",
    "{device}, busy",
    "busy_ns",
  ],
  [
    "Slowest initcalls",
    "[{kernel_ns} in the kernel]",
    "boot_initcalls",
    "{function}",
    "duration_ns",
  ],
].map(([title, headline, rows, label, value]) => ({
  title,
  totals: "boot_totals",
  headline,
  rows,
  label,
  value,
}));

const columnOf = (table, name) => table.columns.find((column) => column.name === name);

// "{column}" is a cell. A part in square brackets is left out if a cell in it is unknown.
function fromTemplate(template, table, row) {
  const CELL = /\{(\w+)\}/g;
  const isKnown = (part) =>
    [...part.matchAll(CELL)].every(([, name]) => (row[name] ?? null) !== null);
  return template
    .replace(/\[(.*?)\]/g, (_, part) => (isKnown(part) ? part : ""))
    .replace(CELL, (_, name) => (name in row ? cellText(columnOf(table, name), row[name]) : ""));
}

function panelCard(panel, openTable) {
  const [table, totals] = [tables.get(panel.rows), tables.get(panel.totals)];
  const rows = rowsOf(panel.rows)
    .filter((row) => row[panel.value] > 0)
    .sort((a, b) => b[panel.value] - a[panel.value])
    .slice(0, trace.is_boot_archive ? BOOT_PANEL_ROWS : PANEL_ROWS);
  if (!rows.length) return null;

  const ranked = (row) => {
    const label = fromTemplate(panel.label, table, row);
    return make(
      "div.ranked",
      { style: `--share: ${(row[panel.value] / rows[0][panel.value]) * 100}%`, title: label },
      make("span.clip", {}, label),
      make("span.value", {}, cellText(columnOf(table, panel.value), row[panel.value])),
    );
  };
  const link = {
    href: "#tables",
    "aria-label": `${panel.title}: table`,
    onclick: () => openTable(table.name),
  };
  return make(
    "div.card",
    {},
    make("div.row.spread", {}, make("h3", {}, panel.title), make("a", link, "table")),
    make("p.headline", {}, totals?.rows[0] && fromTemplate(panel.headline, totals, totals.rows[0])),
    rows.map(ranked),
  );
}

function findingsCard() {
  const item = ({ message, command }) =>
    make("li", {}, make("div.row.spread", {}, message, commandLine(command)));
  const findings = rowsOf("findings");
  if (trace.is_boot_archive) {
    const totals = tables.get("boot_totals");
    const template =
      "[The boot took {boot_ns}. ][The kernel took {kernel_ns}. ]" +
      "{processes} processes were seen in {duration_ns}.";
    return make("div.card", {}, make("strong", {}, fromTemplate(template, totals, totals.rows[0])));
  }
  return make(
    "div.card",
    {},
    findings.length ? make("ol.findings", {}, findings.map(item)) : "Nothing stands out.",
  );
}

function caveats() {
  const notes = warnings.filter((warning) => !warning.is_damage);
  return [
    warnings.map(
      ({ is_damage, message }) =>
        is_damage && make("p.alert", {}, make("strong", {}, "Warning: "), message),
    ),
    notes.length > 0 &&
      make(
        "details",
        {},
        make(
          "summary",
          {},
          `${notes.length} ${notes.length > 1 ? "notes" : "note"} on what this trace can tell`,
        ),
        make(
          "ul.notes",
          {},
          notes.map(({ message }) => make("li", {}, message)),
        ),
      ),
  ];
}

export function heading() {
  const { begin_ns: begin, end_ns: end } = trace;
  const facts = [
    duration(end - begin) + (begin > 0 && end > begin ? ` (${roughSpan(begin, end)})` : ""),
    trace.cpus && `${trace.cpus} ${trace.cpus > 1 ? "CPUs" : "CPU"}`,
    `${count(trace.events)} ${trace.is_boot_archive ? "records" : "events"} read`,
    trace.lost_events && `${count(trace.lost_events)} lost`,
    trace.hostname,
    trace.kernel && `Linux ${trace.kernel}`,
    trace.tracer,
    trace.is_focused && "only the recorded command",
    trace.filter_words.trim(),
  ];
  return [make("h1", {}, trace.path), make("p.quiet", {}, facts.filter(Boolean).join(" · "))];
}

export function overview(openTable) {
  const cards = (trace.is_boot_archive ? BOOT_PANELS : panels).map((panel) =>
    panelCard(panel, openTable),
  );
  return [findingsCard(), caveats(), make("div.panels", {}, cards)];
}
