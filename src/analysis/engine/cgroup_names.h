/*
 * What a cgroup's path says of it. No daemon is asked, so a container goes by its id:
 *
 *	/system.slice/cron.service		cron.service
 *	/system.slice/docker-ID.scope/worker	docker:9ec39b91f3d7/worker
 *	/kubepods/burstable/podUID/ID		k8s:pod74c13223/34dc0b5e626f
 *	/lxc.payload.web/system.slice/a.service	lxc:web/a.service
 *	/batch/nightly				nightly
 */
#pragma once

#include "base/buffer.h"

void cgroup_add_name(struct buffer *into, const char *path);

/* The path, or the name if it is a container's, whose path can fill several lines. */
void cgroup_add_short_path(struct buffer *into, const char *path);
/* Whether the glob matches its path, its name or its container's id. Ancestors are not tried. */
bool cgroup_matches(const char *glob, const char *path);

/* A path or a name without the ids of containers, pods and sessions, which are one run's. */
void cgroup_add_lasting_text(struct buffer *into, const char *text);
