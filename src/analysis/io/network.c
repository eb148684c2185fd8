/* Bytes and packets for each network interface. */
#include "analysis/io/network.h"

#include "analysis/io/files.h"
#include "model/devices/packets.h"

/* clang-format off */
const struct table_spec interfaces_table = {
	"interfaces", "Network interfaces", ROWS_OF(interface_row), .order = COLUMNS(bytes, name),
	.diff.moved = COLUMNS(received_bytes, sent_bytes),
};

const struct table_spec interface_totals_table = {
	"interface_totals", "All network interfaces", ROWS_OF(interface_totals_row),
	.shape = SHAPE_TOTALS, .diff.moved = COLUMNS(received_bytes, sent_bytes),
};
/* clang-format on */

struct packet_counts {
	uint64_t bytes[2], packets[2]; /* by whether they were sent */
	uint64_t refused_packets, contended_bytes;
};

struct interface {
	struct key key;
	const char *name;
	struct packet_counts counts;
};

struct network_state {
	struct scope *scope;
	KEYED(struct interface) interfaces;
	struct packet_counts total;
};

static void count_packet(struct packet_counts *counts, const struct packet_notice *packet)
{
	if (packet->is_refused) {
		counts->refused_packets++;
		counts->contended_bytes += packet->is_contended ? packet->size_bytes : 0;
		return;
	}
	counts->bytes[packet->is_sent] += packet->size_bytes;
	counts->packets[packet->is_sent]++;
}

static void on_packet(void *opaque, const void *notice)
{
	struct network_state *state = opaque;
	const struct packet_notice *packet = notice;

	if (!scope_filters_pass(state->scope, packet->task, packet->cpu))
		return;

	struct interface *row = KEYED_AT(&state->interfaces, (uintptr_t)packet->interface, 0);
	row->name = packet->interface;
	count_packet(&row->counts, packet);
	count_packet(&state->total, packet);
}

/* clang-format off */
#define PACKET_CELLS(counts) \
	.received_bytes = cell_unsigned((counts)->bytes[0]), \
	.received_packets = cell_unsigned((counts)->packets[0]), \
	.sent_bytes = cell_unsigned((counts)->bytes[1]), \
	.sent_packets = cell_unsigned((counts)->packets[1]), \
	.refused_packets = cell_unsigned((counts)->refused_packets), \
	.bytes = cell_unsigned((counts)->bytes[0] + (counts)->bytes[1]), \
	.contended_bytes = cell_unsigned((counts)->contended_bytes)
/* clang-format on */

static void blank_unless_recorded(struct scope *scope, enum event_kind kind, const char *events,
				  const char *consequence, const char *columns)
{
	if (scope_recorded(scope, kind))
		return;
	table_blank(scope->tables.items[scope->tables.count - 2], columns);
	table_blank(scope->tables.items[scope->tables.count - 1], columns);
	scope_warn_not_recorded(scope, "io", events, consequence);
}

static void report(void *opaque)
{
	struct network_state *state = opaque;
	struct scope *scope = state->scope;
	struct table *interfaces = scope_table(scope, &interfaces_table);

	VEC_FOR_EACH(row, &state->interfaces)
		TABLE_ADD(interfaces, interface_row, .name = cell_text(row->name),
			  PACKET_CELLS(&row->counts));
	TABLE_ADD(scope_table(scope, &interface_totals_table), interface_totals_row,
		  PACKET_CELLS(&state->total));
	blank_unless_recorded(scope, EV_NET_RECEIVE, "netif_receive_skb events",
			      "what the interfaces received is unknown",
			      COLUMNS(received_bytes, received_packets));
	blank_unless_recorded(scope, EV_NET_SEND, "net_dev_xmit events",
			      "what the interfaces sent is unknown",
			      COLUMNS(sent_bytes, sent_packets, refused_packets));
}

static void deinit(void *opaque)
{
	KEYED_FREE(&((struct network_state *)opaque)->interfaces);
}

const struct analysis io_network_analysis = {
	.topic = &io_topic,
	.events = "net_dev_xmit or netif_receive_skb events",
	.needs = KINDS(EV_NET_SEND, EV_NET_RECEIVE),
	.parts = PARTS(&packets_part),
	.tables = TABLES({ &interfaces_table, VIEW_MAIN, true },
			 { &interface_totals_table, VIEW_DETAIL, true }),
	.panels = PANELS({ "Network", &interface_totals_table,
			   PHRASE("{} received, {} sent", received_bytes, sent_bytes),
			   &interfaces_table, PHRASE("{}", name), COLUMN(bytes) }),
	.state_size = sizeof(struct network_state),
	.on[NOTICE_PACKET] = on_packet,
	.report = report,
	.deinit = deinit,
};
