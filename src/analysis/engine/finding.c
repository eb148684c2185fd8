#include "analysis/engine/finding.h"

#include <inttypes.h>

#include "base/text.h"

struct finding *finding_propose(struct finding_search *search, double amount, double threshold)
{
	double severity = amount / threshold;
	struct finding *finding = NULL;

	if (severity < 1)
		return NULL;
	VEC_FOR_EACH(known, &search->found)
		finding = text_equal(known->code, search->code) ? known : finding;
	if (finding && finding->severity >= severity)
		return NULL;
	finding = finding ?: VEC_ADD(&search->found);
	finding->code = search->code;
	finding->severity = severity;
	finding->filters = search->outcome->filters;
	finding->message.size = finding->command.size = 0;
	return finding;
}

/* --comm takes a list of globs, in which some characters do not stand for themselves. */
static void add_glob(struct buffer *into, const char *comm)
{
	CLEANUP(freep) char *glob = memory_copy_text(comm);

	for (char *at = glob; (at = strpbrk(at, ",*[\\"));)
		*at = '?';
	add_shell_word(into, glob);
}

void finding_name_task(struct finding *finding, const struct task_row *who, const char *command)
{
	const char *id = who->tid.type ? "tid" : who->pid.type ? "pid" : NULL;

	uint64_t number = (who->tid.type ? who->tid : who->pid).integer;
	const char *comm = cell_to_text(who->comm) ?: "?";
	struct filters *filters = &finding->filters;

	/* A row of several tasks holds only those that the other filters chose. */
	if (who->tid.type)
		*filters = (struct filters){ .cpus = filters->cpus };
	*(id ? &filters->pids.count : &filters->comms.count) = 0;
	finding->is_about_task = true;
	buffer_add_text(&finding->message, comm);
	buffer_format(&finding->command, "%s --%s ", command, id ?: "comm");
	if (!id) {
		add_glob(&finding->command, comm);
		return;
	}
	buffer_format(&finding->message, " %" PRIu64, number);
	buffer_add_unsigned(&finding->command, number);
}

void finding_say(struct finding *finding, const char *words, void (*add)(struct buffer *, uint64_t),
		 uint64_t amount)
{
	buffer_add_text(&finding->message, words);
	add(&finding->message, amount);
}
