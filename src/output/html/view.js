// The span of time that a group of plots shows, and the bar that gives its commands.
import { commandFor, trace } from "./data.js";
import { button, commandLine, fill, make } from "./dom.js";
import { duration, roughSpan } from "./format.js";

const FEWEST_STEPS = 2;

// Its edges fall on those of steps, so a legend's sums are what the command prints.
export class View extends EventTarget {
  constructor(begin, end, step, commandsFor) {
    super();
    Object.assign(this, { begin, end, step, commandsFor, whole: { begin, end } });
  }

  get isZoomed() {
    return this.begin > this.whole.begin || this.end < this.whole.end;
  }

  show(begin, end) {
    const { whole, step } = this;
    const stepCount = Math.ceil((whole.end - whole.begin) / step);
    const length = Math.min(stepCount, Math.max(FEWEST_STEPS, Math.round((end - begin) / step)));
    const first = Math.max(
      0,
      Math.min(stepCount - length, Math.round((begin - whole.begin) / step)),
    );
    this.begin = whole.begin + first * step;
    this.end = Math.min(whole.end, this.begin + length * step);
    this.dispatchEvent(new Event("change"));
    showWindowBar(this);
  }

  scale(factor, around = (this.begin + this.end) / 2) {
    this.show(around - (around - this.begin) * factor, around + (this.end - around) * factor);
  }

  pan(share) {
    const distance =
      Math.sign(share) * Math.max(this.step, Math.abs(share) * (this.end - this.begin));
    this.show(this.begin + distance, this.end + distance);
  }

  reset() {
    this.show(this.whole.begin, this.whole.end + this.step);
  }
}

function showWindowBar(view) {
  const bar = document.getElementById("window");
  const { begin, end } = view;
  const focused = [...bar.querySelectorAll("button")].indexOf(document.activeElement);
  bar.hidden = !view.isZoomed;
  fill(
    bar,
    make(
      "div.row",
      {},
      make("strong", {}, `${duration(end - begin)}: ${roughSpan(begin, end)}`),
      make(
        "span.quiet",
        {},
        "Findings, flame graphs and tables are still those of the whole report.",
      ),
      make(
        "span.value",
        {},
        button("Zoom out", () => view.scale(3)),
        " ",
        button("Show all", () => view.reset()),
      ),
    ),
    view
      .commandsFor(begin, end)
      .map(([purpose, command]) =>
        make("div.row", {}, commandLine(command), make("span.quiet", {}, purpose)),
      ),
  );
  bar.querySelectorAll("button")[focused]?.focus();
}

export function commandsForWindow(begin, end) {
  return [
    ["in the terminal", commandFor(trace.is_boot_archive ? "kblame boot" : "kblame", begin, end)],
    ["as a finer page", commandFor("kblame report -o window.html", begin, end)],
  ];
}
