// What page.c wrote, and the commands that say more about it.
import { moment } from "./format.js";

// Controls, and marks that turn the direction of text, are spelled out as in a terminal.
const STEERING = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

export function printable(value) {
  if (typeof value !== "string") return value;
  return value.replace(STEERING, (mark) =>
    encodeURIComponent(mark).toLowerCase().replaceAll("%", "\\x"),
  );
}

function withNamedCells(table) {
  const named = (cells) =>
    Object.fromEntries(table.columns.map(({ name }, at) => [name, printable(cells[at])]));
  return { ...table, rows: table.rows.map(named) };
}

const content = JSON.parse(document.getElementById("data").textContent);
export const { trace, warnings, headline, panels, unrecorded } = content;
export const tables = new Map(content.tables.map((table) => [table.name, withNamedCells(table)]));
export const rowsOf = (name) => tables.get(name)?.rows ?? [];

// The lines of a timeline. `upTo[n]` is the sum of a line's first n steps.
export function metricNamed(name, end) {
  const rows = rowsOf("timelines").filter((row) => row.metric === name);
  if (!rows.length) return null;
  const { begin_ns: begin, step_ns: step } = rows[0];
  const stepCount = Math.max(1, Math.ceil((end - begin) / step));
  const lines = rows.map((row) => {
    const upTo = new Float64Array(stepCount + 1);
    for (const [at, number] of row.steps.entries()) upTo[number + 1] = row.amounts[at];
    for (let at = 0; at < stepCount; at++) upTo[at + 1] += upTo[at];
    return { ...row, upTo };
  });
  return { begin, end, step, stepCount, lines };
}

function windowWords(begin, end) {
  return `--begin ${moment(begin)} --end ${moment(end)} `;
}

// For commands that take the symbols and the page size too: summary and report.
export function commandFor(start, begin, end) {
  const { filter_words, machine_words, page_size_words, trace_word } = trace;
  const options = windowWords(begin, end) + filter_words + machine_words + page_size_words;
  return `${start} ${options}${trace_word}`;
}

// The path can begin before its task's birth, as in a boot, and a tid can be reused.
export function commandForPath({ tid, end_ns }, begin, end) {
  const options = windowWords(begin, end) + trace.machine_words;
  return `kblame why --tid ${tid} --alive-at ${moment(end_ns)} ${options}${trace.trace_word}`;
}
