/* Packets, as they pass between the kernel and a driver. */
#pragma once

#include "read/events/parts.h"

struct net_fields {
	uint32_t size_bytes;
	int32_t error;
	arena_ref interface;
};

/* clang-format off */
#define NET_FIELDS \
	FIELDS(NEEDED("len", event.net.size_bytes, SLOT_32), \
	       NEEDED("name", event.net.interface, SLOT_TEXT), \
	       FIELD("rc", event.net.error, SLOT_32))

#define NET_EVENTS(EVENT, ALSO) \
	EVENT(EV_NET_SEND, "net", "net_dev_xmit", NEEDS_WHOLE_SYSTEM, NET_FIELDS, \
	      PRINTED({ "dev=%w skbaddr=%w len=%d rc=%d%*", "name skbaddr len rc", true })) \
	EVENT(EV_NET_RECEIVE, "net", "netif_receive_skb", NEEDS_WHOLE_SYSTEM, NET_FIELDS, \
	      .lttng = "netif_receive_skb net_if_receive_skb", \
	      PRINTED({ "dev=%w skbaddr=%w len=%d%*", "name skbaddr len", true }))
/* clang-format on */
