#include "analysis/engine/cgroup_names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12
#define LEAST_UID_LENGTH 32 /* a static pod's has no dashes */
#define SHORT_UID_DIGITS 8

/* What the components so far have named. */
enum owner {
	OWNER_NONE,
	OWNER_UNIT,
	OWNER_KUBELET,
	OWNER_POD,
	OWNER_CONTAINER,
};

struct naming {
	struct buffer name;
	enum owner owner;
	size_t owner_length; /* of the name of a pod or container */
	const char *parent;  /* the component before */
};

/* By what stands before the id with systemd's driver, or is its folder with cgroupfs. */
static const struct runtime {
	const char *mark, *name;
} runtimes[] = {
	{ "libpod-conmon", "conmon" },
	{ "crio-conmon", "conmon" },
	{ "conmon", "conmon" },
	{ "libpod", "podman" },
	{ "docker", "docker" },
	{ "moby", "docker" },
	{ "crio", "crio" },
	{ "containerd", "containerd" },
	{ "nerdctl", "containerd" },
};

static const char *runtime_in(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (strstr(text, runtimes[i].mark))
			return runtimes[i].name;
	return NULL;
}

/* systemd writes a byte that a unit's name cannot hold as \xNN. */
static void add_unescaped(struct buffer *into, const char *text, size_t length)
{
	for (const char *end = text + length; text < end; text++) {
		bool is_escape = end - text >= 4 && text_after(text, "\\x") &&
				 isxdigit((unsigned char)text[2]) &&
				 isxdigit((unsigned char)text[3]);
		long byte = is_escape ? strtol((char[]){ text[2], text[3], 0 }, NULL, 16) : 0;

		buffer_add_char(into, byte ? (char)byte : *text);
		text += byte ? 3 : 0;
	}
}

static size_t length_without(const char *text, const char *suffix)
{
	return text_length_before(text, suffix) ?: strlen(text);
}

static const char *container_id_in(const char *component)
{
	size_t length = length_without(component, ".scope");
	const char *id = component + length - MIN(length, ID_DIGITS);

	if (strspn(id, HEX_DIGITS) != ID_DIGITS)
		return NULL;
	return id == component || id[-1] == '-' || id[-1] == ':' ? id : NULL;
}

static const char *pod_uid_in(const char *component)
{
	for (const char *at = component; (at = strstr(at, "pod")); at++)
		if ((at == component || at[-1] == '-') &&
		    strspn(at + strlen("pod"), HEX_DIGITS "-_") >= LEAST_UID_LENGTH)
			return at + strlen("pod");
	return NULL;
}

static void start_name(struct naming *naming, enum owner owner, const char *kind, const char *text,
		       size_t length)
{
	naming->name.size = 0;
	buffer_add_text(&naming->name, kind);
	buffer_add_text(&naming->name, *kind ? ":" : "");
	add_unescaped(&naming->name, text, length);
	naming->owner = owner;
	naming->owner_length = naming->name.size;
}

/* containerd can put a pod and its container in one component, with colons between. */
static bool take_pod(struct naming *naming, const char *component)
{
	const char *uid = pod_uid_in(component);

	if (!uid || (naming->owner != OWNER_KUBELET && !strstr(component, "kubepods")))
		return false;
	start_name(naming, OWNER_POD, "k8s", uid - strlen("pod"), strlen("pod") + SHORT_UID_DIGITS);
	return true;
}

static bool take_container(struct naming *naming, const char *component)
{
	const char *id = container_id_in(component);

	if (!id)
		return false;
	if (naming->owner != OWNER_POD) {
		const char *runtime = runtime_in(id == component ? naming->parent : component);

		start_name(naming, OWNER_CONTAINER, runtime ?: "container", id, SHORT_ID_DIGITS);
		return true;
	}
	buffer_format(&naming->name, "/%s%.*s", strstr(component, "conmon") ? "conmon:" : "",
		      SHORT_ID_DIGITS, id);
	naming->owner = OWNER_CONTAINER;
	naming->owner_length = naming->name.size;
	return true;
}

/* "kubepods", then "burstable"; or "kubepods.slice", then "kubepods-burstable.slice". */
static bool take_pod_class(struct naming *naming, const char *component)
{
	const char *pods = text_after(text_after(component, "kubelet-") ?: component, "kubepods");
	const char *class = pods ? pods + (*pods == '-') : component;

	if (pods && (!*pods || text_equal(pods, ".slice")))
		start_name(naming, OWNER_KUBELET, "", component, strlen(component));
	else if (naming->owner == OWNER_KUBELET)
		start_name(naming, OWNER_KUBELET, "k8s", class, length_without(class, ".slice"));
	else
		return false;
	return true;
}

static bool take_machine(struct naming *naming, const char *component)
{
	static const struct {
		const char *prefix, *suffix, *kind;
	} forms[] = {
		{ "lxc.payload.", "", "lxc" },
		{ "lxc.monitor.", "", "lxc-monitor" },
		{ "systemd-nspawn@", ".service", "machine" },
		{ "machine-", ".scope", "machine" },
	};

	if (text_in_words(naming->parent, "lxc lxc.payload")) {
		start_name(naming, OWNER_CONTAINER, "lxc", component, strlen(component));
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *name = text_after(component, forms[i].prefix);
		size_t length = name ? text_length_before(name, forms[i].suffix) : 0;

		if (length) {
			start_name(naming, OWNER_CONTAINER, forms[i].kind, name, length);
			return true;
		}
	}
	return false;
}

static bool take_unit(struct naming *naming, const char *component)
{
	const char *type = strrchr(component, '.');

	if (!type || !text_in_words(type + 1, "service scope slice socket mount swap"))
		return false;
	/* A user's manager is better known by its own unit. */
	if (naming->owner == OWNER_UNIT && text_equal(component, "init.scope"))
		return false;
	if (naming->owner != OWNER_CONTAINER) {
		start_name(naming, text_equal(type, ".slice") ? OWNER_NONE : OWNER_UNIT, "",
			   component, strlen(component));
		return true;
	}
	naming->name.size = naming->owner_length;
	buffer_add_char(&naming->name, '/');
	add_unescaped(&naming->name, component, strlen(component));
	return true;
}

static void take_component(struct naming *naming, const char *component)
{
	bool is_pod = take_pod(naming, component);

	if (take_container(naming, component) || is_pod || take_pod_class(naming, component) ||
	    take_machine(naming, component) || take_unit(naming, component))
		return;
	/* crun and nspawn keep all of a container one level down. */
	if (naming->owner == OWNER_CONTAINER && naming->name.size == naming->owner_length &&
	    text_in_words(component, "container payload"))
		return;
	if (naming->owner == OWNER_NONE)
		naming->name.size = 0;
	buffer_format(&naming->name, "%s%s", naming->name.size ? "/" : "", component);
}

void cgroup_add_name(struct buffer *into, const char *path)
{
	CLEANUP(text_list_deinit) text_list components = { 0 };
	struct naming naming = { .parent = "/" };

	text_split(path, '/', &components);
	VEC_FOR_EACH(component, &components) {
		if (!**component)
			continue;
		take_component(&naming, *component);
		naming.parent = *component;
	}
	buffer_add_text(into, naming.name.size ? buffer_text(&naming.name) : "/");
	buffer_deinit(&naming.name);
}

/* A path with systemd's backslashes is its own pattern too. */
static bool fits(const char *glob, const char *text)
{
	return text_equal(glob, text) || fnmatch(glob, text, 0) == 0;
}

void cgroup_add_short_path(struct buffer *into, const char *path)
{
	CLEANUP(buffer_deinit) struct buffer name = { 0 };

	cgroup_add_name(&name, path);
	buffer_add_text(into, strchr(buffer_text(&name), ':') ? buffer_text(&name) : path);
}

bool cgroup_matches(const char *glob, const char *path)
{
	CLEANUP(freep) char *bare = memory_copy_text(glob);
	CLEANUP(buffer_deinit) struct buffer name = { 0 };
	const char *id = container_id_in(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
	size_t length = strlen(bare);

	if (length > 1 && bare[length - 1] == '/')
		bare[--length] = '\0';
	if (id && length >= SHORT_ID_DIGITS && text_after(id, bare))
		return true;
	cgroup_add_name(&name, path);
	return fits(bare, path) || fits(bare, buffer_text(&name));
}

/* How much at the start of `text` is an id. `before` is all that came before it. */
static size_t id_length(const char *before, const char *text)
{
	size_t digits = strspn(text, HEX_DIGITS);

	if (text_length_before(before, "pod") && digits >= SHORT_UID_DIGITS)
		return strspn(text, HEX_DIGITS "-_");
	if (text_equal(before, "session-") || text_length_before(before, "/session-"))
		return text[digits] == '.' ? digits : 0;
	return digits >= SHORT_ID_DIGITS ? digits : 0;
}

void cgroup_add_lasting_text(struct buffer *into, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer lasting = { 0 };

	while (*text) {
		size_t length = id_length(buffer_text(&lasting), text);

		buffer_add(&lasting, length ? "ID" : text, length ? strlen("ID") : 1);
		text += length ?: 1;
	}
	buffer_add_text(into, buffer_text(&lasting));
}
