// The first screen: what the trace is, the findings, and the summary's panels.
import { headline, panels, printable, rowsOf, trace, unrecorded, warnings } from "./data.js";
import { commandLine, make } from "./dom.js";
import { cellText, count, duration, roughSpan } from "./format.js";

function panelCard(panel, openTable) {
  const ranked = ({ label, value }) =>
    make(
      "div.ranked",
      { style: `--share: ${(value / panel.rows[0].value) * 100}%`, title: label },
      make("span.clip", {}, label),
      make("span.value", {}, cellText(panel, value)),
    );
  const link = {
    href: "#tables",
    "aria-label": `${panel.title}: table`,
    onclick: () => openTable(panel.table),
  };
  return make(
    "div.card",
    {},
    make("div.row.spread", {}, make("h3", {}, panel.title), make("a", link, "table")),
    make("p.headline", {}, panel.headline),
    panel.rows.map(ranked),
  );
}

function findingsCard() {
  const item = ({ message, command }) =>
    make("li", {}, make("div.row.spread", {}, message, commandLine(command)));
  const findings = rowsOf("findings");
  return make(
    "div.card",
    {},
    findings.length
      ? make("ol.findings", {}, findings.map(item))
      : headline || "Nothing stands out.",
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
  return [
    make("h1", {}, printable(trace.path)),
    make("p.quiet", {}, facts.filter(Boolean).join(" · ")),
  ];
}

export function overview(openTable) {
  const missing = [...new Set(unrecorded)].join();
  return [
    findingsCard(),
    caveats(),
    make(
      "div.panels",
      {},
      panels.map((panel) => panelCard(panel, openTable)),
    ),
    missing &&
      make(
        "p.quiet",
        {},
        "Not recorded; to get them: ",
        make("code", {}, `kblame record --for ${missing}`),
      ),
  ];
}
