// Stacked timelines. The largest lines in view get the colours, so zooming brings out small ones.
import { fill, keyLine, make, SERIES_COLOURS, styleValue } from "./dom.js";
import { count, duration, percent, real, size, sum } from "./format.js";
import { Plot, roundUp } from "./plot.js";

const TIMELINE_HEIGHT = 156;

// `per` turns a flow's amount a nanosecond into what `rate` shows. A level has none.
const TIME = { amount: duration, per: 1, rate: real };
const TRAFFIC = { amount: size, per: 1e9, rate: (bytes) => `${size(bytes)}/s`, isBinary: true };
const HELD = { amount: size, rate: size, isBinary: true };
const WAITING = {
  ...TIME,
  unit: "tasks waiting",
  spelledRate: (tasks) => `${tasks.toFixed(2)} tasks`,
};

export const TIMELINES = {
  cpu: {
    ...TIME,
    title: "CPU by process",
    unit: "CPUs in use",
    spelledRate: (cpus) => `${cpus.toFixed(2)} CPUs`,
  },
  cpu_wait: { ...WAITING, title: "Run-queue wait by process" },
  preempted: { ...WAITING, title: "Run-queue wait after preemption; wake-ups were not recorded" },
  io_wait: { ...WAITING, title: "Wait for I/O by process" },
  slab: {
    ...HELD,
    title: "Slab held by owner",
    unit: "allocated in the trace, and known to be live",
  },
  page_bytes: {
    ...HELD,
    title: "Pages held by owner",
    unit: "allocated in the trace, and known to be live",
  },
  pages: {
    amount: count,
    rate: count,
    title: "Pages held by owner",
    unit: "pages of unknown size",
  },
  memory: { ...HELD, title: "Memory", unit: "of the machine" },
  disk: { ...TRAFFIC, title: "Disks", unit: "reads and writes" },
  network: { ...TRAFFIC, title: "Network", unit: "by interface" },
};
export const PATH_TIMELINE = {
  ...TIME,
  rate: percent,
  top: 1,
  colours: {
    running: "--series-0",
    cpu_wait: "--series-1",
    network: "--series-2",
    interrupt: "--series-3",
    timer: "--series-4",
    disk: "--series-5",
    reclaim: "--series-6",
    unknown: "--others",
  },
  title: "The path over time",
  unit: "by cause",
};

class StackPainter {
  pixels = 2;

  constructor(metric, kind, legend) {
    Object.assign(this, { metric, kind, legend });
    this.all = new Float64Array(metric.stepCount + 1);
    for (const { upTo } of metric.lines)
      for (let at = 0; at < upTo.length; at++) this.all[at] += upTo[at];
  }

  // A level is read where the whole stack is highest, so that a wide column hides no peak.
  amountsIn(lines, { from, to }) {
    if (this.kind.per) return lines.map(({ upTo }) => upTo[to] - upTo[from]);
    let peak = to;
    for (let at = from + 1; at < to; at++) if (this.all[at] > this.all[peak]) peak = at;
    return lines.map(({ upTo }) => upTo[peak]);
  }

  weigh({ upTo }, { from, to }) {
    return this.kind.per ? upTo[to] - upTo[from] : Math.max(...upTo.subarray(from + 1, to + 1));
  }

  heightOf(amount, column) {
    return this.kind.per ? (amount * this.kind.per) / (column.end - column.begin) : amount;
  }

  chooseLayers(range) {
    const present = this.metric.lines
      .map((line) => ({ ...line, weight: this.weigh(line, range) }))
      .filter(({ weight }) => weight > 0)
      .sort((a, b) => b.weight - a.weight);
    const layers = present
      .filter((line) => !line.pooled_lines)
      .slice(0, this.kind.colours ? undefined : SERIES_COLOURS);
    for (const [at, layer] of layers.entries())
      layer.colour = this.kind.colours?.[layer.name] ?? `--series-${at}`;
    if (present.length > layers.length) {
      const upTo = this.all.map((all, at) => all - sum(layers.map((layer) => layer.upTo[at])));
      layers.push({
        name: "others",
        pid: null,
        upTo,
        colour: "--others",
        weight: this.weigh({ upTo }, range),
      });
    }
    return layers;
  }

  scaleTo(highest) {
    const unit = this.kind.isBinary ? 1024 ** Math.max(0, Math.floor(Math.log2(highest) / 10)) : 1;
    const step = roundUp(highest / unit / 4.001) * unit;
    return { step, top: Math.ceil(highest / step - 1e-6) * step };
  }

  paint(plot) {
    const { columns } = plot;
    const { kind } = this;
    const range = { from: columns[0].from, to: columns.at(-1).to };
    this.layers = this.chooseLayers(range);
    const stacks = columns.map((column) =>
      this.amountsIn(this.layers, column).map((amount) => this.heightOf(amount, column)),
    );
    const { step, top } = kind.top
      ? { step: 0.5, top: 1 }
      : this.scaleTo(Math.max(...stacks.map(sum)) || 1);
    for (let line = 0; line * step <= top * 1.001; line++)
      plot.gridLine((line * step) / top, line ? kind.rate(line * step) : "0");

    const floors = columns.map(() => 0);
    for (const [level, layer] of this.layers.entries()) {
      plot.pen.fillStyle = styleValue(layer.colour);
      for (const [at, column] of columns.entries()) {
        const share = stacks[at][level] / top;
        if (share > 0) plot.box(column, floors[at], floors[at] + share);
        floors[at] += share;
      }
    }
    fill(
      this.legend,
      this.layers.map((layer) => keyLine(layer.colour, labelOf(layer), kind.amount(layer.weight))),
    );
    this.total.textContent = kind.amount(this.weigh({ upTo: this.all }, range));
  }

  // It names the largest lines of this column, even those that are among the others in the view.
  describe(column) {
    const { kind, layers } = this;
    const lines = this.metric.lines.filter((line) => !line.pooled_lines);
    const rate = (amount) => (kind.spelledRate ?? kind.rate)(this.heightOf(amount, column));
    const show = (amount) =>
      kind.per ? `${kind.amount(amount)} (${rate(amount)})` : kind.amount(amount);
    const colourOf = (line) => layers.find(({ upTo }) => upTo === line.upTo)?.colour ?? "--others";
    return [
      this.amountsIn(lines, column)
        .map((amount, at) => ({ amount, line: lines[at] }))
        .filter(({ amount }) => amount > 0)
        .sort((a, b) => b.amount - a.amount)
        .slice(0, SERIES_COLOURS + 1)
        .map(({ amount, line }) => keyLine(colourOf(line), labelOf(line), show(amount))),
      keyLine(null, "all", show(this.amountsIn([{ upTo: this.all }], column)[0])),
    ];
  }
}

function labelOf({ name, pid }) {
  return [name ?? "?", pid].join(" ").trim();
}

export function timelineFigure(view, name, metric, kind) {
  const legend = make("div.legend");
  const painter = new StackPainter(metric, kind, legend);
  painter.total = make("strong.value.total");
  return make(
    "div.figure",
    { id: `timeline-${name}` },
    make("h3", {}, kind.title, make("span.quiet", {}, ` · ${kind.unit}`)),
    make(
      "div.key",
      {},
      make("span.quiet", {}, kind.per ? "Total in view" : "Highest in view"),
      painter.total,
    ),
    new Plot(view, metric, painter, kind.title, TIMELINE_HEIGHT).element,
    legend,
  );
}
