#include "cli/args/complete.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/driver/settings.h"
#include "output/stream.h"

struct completion {
	const struct command *command;
	const char *typed; /* the word under the cursor */
	bool can_name_command, options_ended, has_operand;
	const struct option *unfinished; /* the option whose value is being typed */
	ptrdiff_t program_at;		 /* where another program's words start, or 0 */

	bool wants_files;
	text_list offered;
	struct buffer lines;
};

static void completion_deinit(struct completion *completion)
{
	text_list_deinit(&completion->offered);
	buffer_deinit(&completion->lines);
}

/* Offers `name` for what is typed from `start` on, if it begins so. */
static void offer(struct completion *completion, const char *start, const char *name,
		  const char *description)
{
	if (!text_after(name, start) || text_list_has(&completion->offered, name))
		return;
	VEC_PUSH(&completion->offered, memory_copy_text(name));
	buffer_format(&completion->lines, "%.*s%s\t%s\n", (int)(start - completion->typed),
		      completion->typed, name, description);
}

static void offer_values(struct completion *completion, const struct option *option,
			 const char *start)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };
	const char *comma = strrchr(start, ',');

	completion->wants_files = text_in_words(option->value, "FILE PATH TRACE INPUT");
	if (option->choices)
		text_split(option->choices, ' ', &names);
	if (option->list_choices)
		option->list_choices(completion->command, &names);
	if (comma && (option->parse == option_list || text_equal(option->value, "LIST")))
		start = comma + 1;
	if (option->list_choices == list_column_names)
		start += *start == '+' || *start == '-';
	VEC_FOR_EACH(name, &names)
		offer(completion, start, *name, "");
}

static void offer_options(struct completion *completion)
{
	const struct command *command = completion->command;
	const char *typed = completion->typed, *equals = strchr(typed, '=');

	if (equals) {
		const struct option *option =
			typed[1] == '-' ? command_find_option(command, 0, typed + 2) : NULL;

		if (option && option->value)
			offer_values(completion, option, equals + 1);
		return;
	}
	for (const struct option_group *const *group = command->groups; group && *group; group++) {
		for (const struct option *option = (*group)->options; option->name; option++) {
			CLEANUP(freep) char *name = memory_format("--%s", option->name);
			CLEANUP(freep) char *help = option_help(option);

			offer(completion, typed, name, help);
		}
	}
	offer(completion, typed, "--help", "print the options");
	offer(completion, typed, "--version", "print the version");
}

static void offer_operands(struct completion *completion)
{
	CLEANUP(text_list_deinit) text_list verbs = { 0 };

	completion->wants_files = !completion->command->verbs;
	if (completion->command->verbs && !completion->has_operand)
		text_split(completion->command->verbs, ' ', &verbs);
	VEC_FOR_EACH(verb, &verbs)
		offer(completion, completion->typed, *verb, "");
	for (const struct command *const *each = all_commands();
	     completion->can_name_command && *each; each++)
		if ((*each)->name)
			offer(completion, completion->typed, (*each)->name, (*each)->summary);
}

/* The option in this word that takes the next word as its value, if any. */
static const struct option *awaits_value(const struct command *command, const char *word)
{
	const struct option *option = NULL;

	if (word[1] == '-') {
		option = strchr(word, '=') ? NULL : command_find_option(command, 0, word + 2);
		return option && option->value ? option : NULL;
	}
	while (*++word) {
		option = command_find_option(command, *word, NULL);
		if (option && option->value)
			return word[1] ? NULL : option;
	}
	return NULL;
}

/* Unlike the parser, it passes over mistakes, and opens no file that an option names. */
static void follow_words(struct completion *completion, char **words, char **named, char **last)
{
	for (char **word = words + 1; word < last && !completion->program_at; word++) {
		const struct command *command = completion->command;

		if (completion->unfinished || word == named) {
			completion->unfinished = NULL;
		} else if (!completion->options_ended && text_equal(*word, "--")) {
			completion->options_ended = true;
		} else if (!completion->options_ended && **word == '-' && (*word)[1]) {
			completion->unfinished = awaits_value(command, *word);
		} else if (command->runs_a_program) {
			completion->program_at = word - words;
		} else if (command->nested && text_in_words(*word, command->nested_commands)) {
			completion->command = command->nested;
		} else {
			completion->has_operand = true;
		}
	}
	completion->can_name_command &= !completion->has_operand && !completion->options_ended;
}

static void complete(struct completion *completion, char **words)
{
	struct invocation invocation = { 0 };
	char **last = words + 1;

	while (last[1])
		last++;
	char *typed = TAKE(*last);
	char **named = invocation_choose_command(&invocation, words);
	*last = typed;

	completion->typed = typed;
	completion->command = invocation.command;
	completion->can_name_command = !invocation.names_command;
	follow_words(completion, words, named, last);
	if (completion->program_at)
		return;
	if (completion->unfinished)
		offer_values(completion, completion->unfinished, typed);
	else if (!completion->options_ended && *typed == '-')
		offer_options(completion);
	else if (completion->command->runs_a_program)
		completion->program_at = last - words;
	else
		offer_operands(completion);
}

struct error *print_completions(char **words)
{
	CLEANUP(completion_deinit) struct completion completion = { 0 };
	CLEANUP(stream_deinit) struct stream out = { .fd = STDOUT_FILENO };

	if (!words[0] || !words[1])
		return error_usage("--complete needs a program's name and the word to complete");
	complete(&completion, words);
	if (completion.program_at)
		buffer_format(&out.pending, "command %td\n", completion.program_at);
	else
		buffer_format(&out.pending, "%s\n%s", completion.wants_files ? "files" : "words",
			      buffer_text(&completion.lines));
	stream_flush(&out);
	return stream_error(&out);
}
