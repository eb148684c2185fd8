#include "record/sample/journal.h"

#include "base/utf8.h"

#define NS_PER_CS (10 * NS_PER_MS)

static const enum spool_file timed_logs[] = {
	SPOOL_PRESSURE, SPOOL_CPU, SPOOL_DISKS, SPOOL_MEMORY, SPOOL_TASKSTATS,
};

void journal_deinit(struct journal *journal)
{
	spool_deinit(&journal->spool);
	buffer_deinit(&journal->exit_lines);
}

static bool is_control(uint32_t code)
{
	return code < ' ' || code == 0x7f;
}

static bool respell_as_escape(struct buffer *out, struct character character)
{
	return (is_control(character.code) || character.code == '\\' ||
		character.code == UTF8_INVALID) &&
	       respell_in_hex(out, character);
}

static void add_escaped(struct buffer *out, const char *text)
{
	add_respelled(out, text, respell_as_escape);
}

static bool respell_plainly(struct buffer *out, struct character character)
{
	if (!is_control(character.code) && character.code != UTF8_INVALID)
		return false;
	buffer_add_char(out, character.code == UTF8_INVALID ? '?' : ' ');
	return true;
}

/* For bootchart2's files, which have no escapes. pybootchartgui stops at what is not UTF-8. */
static void add_plain(struct buffer *out, const char *text, char blank)
{
	size_t at = out->size;

	for (add_respelled(out, text, respell_plainly); at < out->size; at++)
		if (out->data[at] == ' ')
			out->data[at] = blank;
}

static void add_text(struct buffer *out, const char *text)
{
	buffer_add_char(out, '\t');
	add_escaped(out, text);
}

static void add_number(struct buffer *out, uint64_t value)
{
	buffer_add_char(out, '\t');
	buffer_add_unsigned(out, value);
}

static void add_if_known(struct buffer *out, bool is_known, uint64_t value)
{
	if (is_known)
		add_number(out, value);
	else
		add_text(out, "-");
}

static struct buffer *start_record(struct journal *journal, const char *kind, uint64_t time_ns)
{
	struct buffer *out = &journal->spool.pending[SPOOL_PROCESSES];

	buffer_add_text(out, kind);
	buffer_add_char(out, '\t');
	buffer_add_signed(out, (int64_t)(time_ns - journal->origin_ns));
	return out;
}

static void end_line(struct buffer *out)
{
	buffer_add_char(out, '\n');
}

void journal_header(struct journal *journal, const char *key, const char *format, ...)
{
	struct buffer *out = &journal->spool.pending[SPOOL_HEADER];
	CLEANUP(buffer_deinit) struct buffer value = { 0 };

	BUFFER_ADD_VARIADIC(&value, format);
	buffer_format(out, "%s = ", key);
	add_escaped(out, buffer_text(&value));
	end_line(out);
}

static void add_exit_lines(struct journal *journal)
{
	buffer_add(&journal->spool.pending[SPOOL_TASKSTATS], journal->exit_lines.data,
		   journal->exit_lines.size);
	journal->exit_lines.size = 0;
}

static void close_blocks(struct journal *journal)
{
	for (size_t i = 0; journal->block_count && i < ARRAY_SIZE(timed_logs); i++)
		end_line(&journal->spool.pending[timed_logs[i]]);
}

bool journal_tick(struct journal *journal, uint64_t time_ns)
{
	uint64_t time_cs = (time_ns - journal->origin_ns) / NS_PER_CS;
	bool is_new = !journal->block_count || time_cs > journal->block_cs;

	journal->tick_ns = time_ns;
	end_line(start_record(journal, "tick", time_ns));
	if (is_new) {
		close_blocks(journal);
		for (size_t i = 0; i < ARRAY_SIZE(timed_logs); i++) {
			buffer_add_unsigned(&journal->spool.pending[timed_logs[i]], time_cs);
			end_line(&journal->spool.pending[timed_logs[i]]);
		}
		journal->block_cs = time_cs;
		journal->block_count++;
	}
	add_exit_lines(journal);
	return is_new;
}

void journal_start(struct journal *journal, const struct process *process,
		   const struct process *parent, bool saw_fork)
{
	struct buffer *out = start_record(journal, "start", (uint64_t)process->start_ns);

	add_number(out, process->id);
	add_number(out, (uint64_t)process->pid);
	add_number(out, parent ? parent->id : 0);
	add_number(out, (uint64_t)process->ppid);
	add_text(out, saw_fork ? "fork" : "found");
	add_text(out, process->comm);
	end_line(out);
	buffer_format(&journal->spool.pending[SPOOL_PATERNITY], "%d %d\n", process->pid,
		      process->ppid);
}

static void echo_command_line(struct buffer *out, pid_t pid, const struct buffer *program)
{
	const char *at = program->data;

	buffer_format(out, "%d\n:", pid);
	add_plain(out, at, ' ');
	buffer_add_text(out, "\n:");
	while ((at += strlen(at) + 1) < program->data + program->size) {
		add_plain(out, at, ' ');
		buffer_add_char(out, '\0');
	}
	buffer_add_text(out, "\n\n");
}

void journal_exec(struct journal *journal, uint64_t time_ns, const struct process *process,
		  const struct buffer *program)
{
	struct buffer *out = start_record(journal, "exec", time_ns);

	add_number(out, process->id);
	add_text(out, process->comm);
	for (size_t at = 0; at < program->size; at += strlen(program->data + at) + 1)
		add_text(out, program->data + at);
	if (program->size)
		echo_command_line(&journal->spool.pending[SPOOL_COMMAND_LINES], process->pid,
				  program);
	else
		add_text(out, "");
	end_line(out);
}

void journal_name(struct journal *journal, uint64_t time_ns, const struct process *process)
{
	struct buffer *out = start_record(journal, "name", time_ns);

	add_number(out, process->id);
	add_text(out, process->comm);
	end_line(out);
}

static uint64_t since_origin(const struct process *process, enum counter which)
{
	uint64_t before = which == COUNTER_PEAK_RSS_BYTES ? 0 : process->baseline.value[which];

	return excess_over(process->total.value[which], before);
}

static void add_counters(struct buffer *out, const struct process *process)
{
	for (enum counter i = 0; i < COUNTER_COUNT; i++)
		add_if_known(out, process->total.known & COUNTER_BIT(i), since_origin(process, i));
	end_line(out);
}

static void echo_counters(struct buffer *out, const struct process *process)
{
	static const enum counter columns[] = { COUNTER_CPU_NS, COUNTER_IO_DELAY_NS,
						COUNTER_SWAP_DELAY_NS };

	buffer_format(out, "%d %d %s", process->pid, process->ppid, *process->comm ? "" : "_");
	/* pybootchartgui drops a line with a space in the name. */
	add_plain(out, process->comm, '_');
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		buffer_add_char(out, ' ');
		buffer_add_unsigned(out, since_origin(process, columns[i]));
	}
	end_line(out);
}

void journal_sample(struct journal *journal, const struct process *process)
{
	struct buffer *out = start_record(journal, "sample", journal->tick_ns);

	add_number(out, process->id);
	add_text(out, (char[]){ process->status.state, '\0' });
	add_number(out, process->status.threads);
	add_number(out, process->status.rss_bytes);
	add_counters(out, process);
	echo_counters(&journal->spool.pending[SPOOL_TASKSTATS], process);
}

void journal_exit(struct journal *journal, uint64_t time_ns, const struct process *process,
		  int status)
{
	struct buffer *out = start_record(journal, "exit", time_ns);

	add_number(out, process->id);
	add_if_known(out, status >= 0, (uint64_t)status);
	add_number(out, !process->lacks_record);
	add_counters(out, process);
	echo_counters(&journal->exit_lines, process);
}

void journal_tail(struct journal *journal, const struct tail *tail)
{
	struct buffer *out = start_record(journal, "tail", tail->exit_ns);

	add_number(out, tail->id);
	add_number(out, tail->cpu_ns);
	end_line(out);
}

void journal_lost(struct journal *journal, const char *what, uint64_t count)
{
	struct buffer *out = start_record(journal, "lost", monotonic_ns());

	add_text(out, what);
	add_if_known(out, count, count);
	end_line(out);
}

void journal_warning(struct journal *journal, const char *code, const char *message)
{
	struct buffer *out = start_record(journal, "warning", monotonic_ns());

	add_text(out, code);
	add_text(out, message);
	end_line(out);
}

void journal_end(struct journal *journal, const char *reason)
{
	struct buffer *out = start_record(journal, "end", monotonic_ns());

	add_text(out, reason);
	end_line(out);
	add_exit_lines(journal);
	close_blocks(journal);
}
