#include "model/devices/packets.h"

#include "base/text.h"
#include "model/sched/interrupts.h"

/* Drivers could answer so until Linux 4.7. */
#define NETDEV_TX_LOCKED 0x20

struct packets {
	struct model *model;
	const struct interrupts *interrupts;
	const char *last_interface;
};

static void on_packet(void *state, const void *notice)
{
	struct packets *packets = state;
	const struct event *event = notice;
	const char *name = model_at(packets->model, event->net.interface) ?: "";

	if (!packets->last_interface || !text_equal(name, packets->last_interface))
		packets->last_interface = model_keep_text(packets->model, name);
	model_notify(packets->model, NOTICE_PACKET,
		     &(struct packet_notice){
			     .interface = packets->last_interface,
			     .task = interrupts_actor(packets->interrupts, event),
			     .cpu = event->cpu,
			     .size_bytes = event->net.size_bytes,
			     .is_sent = event->kind == EV_NET_SEND && !event->net.error,
			     .is_refused = event->net.error,
			     .is_contended = event->net.error == NETDEV_TX_LOCKED,
		     });
}

static void init(void *state)
{
	struct packets *packets = state;

	packets->interrupts = model_use(packets->model, &interrupts_part);
}

const struct model_part packets_part = {
	.uses = PARTS(&interrupts_part),
	.state_size = sizeof(struct packets),
	.init = init,
	.on[EV_NET_SEND] = on_packet,
	.on[EV_NET_RECEIVE] = on_packet,
};
