/* Interrupts, and the callbacks of high-resolution timers. */
#pragma once

#include "read/events/parts.h"

struct irq_fields {
	uint32_t number;
	arena_ref name;
};

/* clang-format off */
#define IRQ_NUMBER(name) FIELDS(NEEDED(name, event.irq.number, SLOT_32))

#define SOFTIRQ_EVENT(name) \
	"irq", name, NEEDS_WHOLE_SYSTEM, .lttng = name " irq_" name, IRQ_NUMBER("vec")

#define TIMER_EVENT(name) "timer", name, NEEDS_WHOLE_SYSTEM, .lttng = name " timer_" name

#define IRQ_EVENTS(EVENT, ALSO) \
	EVENT(EV_IRQ_ENTRY, "irq", "irq_handler_entry", NEEDS_WHOLE_SYSTEM, \
	      FIELDS(NEEDED("irq", event.irq.number, SLOT_32), \
		     FIELD("name", event.irq.name, SLOT_TEXT)), \
	      PRINTED({ "irq=%d name=%s", "irq name" })) \
	EVENT(EV_IRQ_EXIT, "irq", "irq_handler_exit", NEEDS_WHOLE_SYSTEM, IRQ_NUMBER("irq")) \
	/* kvm_* events can have a vector too, but are no interrupts of this machine. */ \
	ALSO(EV_OTHER, .reads = "kvm_*") \
	/* Not irq_work: perf wakes the recorder with it, so the kernel refuses to sample it. */ \
	EVENT(EV_VECTOR_ENTRY, "irq_vectors", \
	      "local_timer_* reschedule_* call_function_* x86_platform_ipi_*", NEEDS_WHOLE_SYSTEM, \
	      .lttng = "x86_irq_vectors_local_timer_* x86_irq_vectors_reschedule_* " \
		       "x86_irq_vectors_call_function_* x86_irq_vectors_ipi_*", \
	      .reads = "*_entry", IRQ_NUMBER("vector"), \
	      .prepare = prepare_vector, .finish = finish_vector) \
	/* The entries' names enable these too. */ \
	EVENT(EV_VECTOR_EXIT, "irq_vectors", "", .reads = "*_exit", IRQ_NUMBER("vector")) \
	EVENT(EV_SOFTIRQ_ENTRY, SOFTIRQ_EVENT("softirq_entry")) \
	EVENT(EV_SOFTIRQ_EXIT, SOFTIRQ_EVENT("softirq_exit")) \
	EVENT(EV_SOFTIRQ_RAISE, SOFTIRQ_EVENT("softirq_raise")) \
	EVENT(EV_TIMER_ENTRY, TIMER_EVENT("hrtimer_expire_entry")) \
	EVENT(EV_TIMER_EXIT, TIMER_EVENT("hrtimer_expire_exit"))
/* clang-format on */
