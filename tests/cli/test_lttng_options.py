"""Options that the original lttng-analyses accepts and ignores."""

from support.lttng import cells
from support.scenario import Scenario

SOFTIRQ = (
    'soft : $evt.$name == "irq_softirq_entry" : '
    '$evt.$name == "irq_softirq_exit" && $evt.cpu_id == $begin.$evt.cpu_id'
)


def test_57_period_commands_count_the_chosen_cpus(tmp_path):
    s = Scenario(cpus=2)
    for cpu in 0, 1, 1:
        s.after(1000, cpu=cpu).softirq_entry(1).after(1000).softirq_exit(1)
    arguments = "--no-intersection", "--period", SOFTIRQ, s.save("lttng", tmp_path)
    for chosen, count in ("0", 1), ("1", 2), ("0,1", 3):
        assert len(cells("periodlog", "log", "--cpu", chosen, *arguments)) == count
