/* The command line. Options may stand anywhere, also before the command. */
#include "base/outputs.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/lttng/front_end.h"

struct parser {
	struct invocation *invocation;
	char **next;
};

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1];
}

const struct option *command_find_option(const struct command *command, char letter,
					 const char *name)
{
	size_t length = letter ? 0 : strcspn(name, "=");

	for (const struct option_group *const *group = command->groups; group && *group; group++)
		for (const struct option *option = (*group)->options; option->name; option++)
			if (letter ? option->letter == letter
				   : strncmp(option->name, name, length) == 0 &&
					     !option->name[length])
				return option;
	return NULL;
}

static const struct option *find_in_any_command(const char *word)
{
	const struct option *option = NULL;

	for (const struct command *const *command = commands; *command && !option; command++)
		option = command_find_option(*command, word[1] == '-' ? 0 : word[1], word + 2);
	return option;
}

static const struct command *command_named(const char *name, bool as_program)
{
	for (const struct command *const *command = commands; *command; command++) {
		const char *own = as_program ? (*command)->program : (*command)->name;

		if (own && text_equal(own, name))
			return *command;
	}
	return as_program ? lttng_command_named(name) : NULL;
}

/* The first word that is neither an option nor an option's value, or the end. */
static char **first_operand(char **word)
{
	for (; *word && is_option(*word) && !text_equal(*word, "--"); word++) {
		const struct option *option = find_in_any_command(*word);
		bool has_value = (*word)[1] == '-' ? !!strchr(*word, '=') : (*word)[2];

		word += option && option->value && !has_value && word[1];
	}
	return word;
}

static struct error *apply(struct parser *parser, const struct option *option, const char *value)
{
	if (value && !option->value)
		return error_usage("--%s takes no value", option->name);
	if (!value && option->value && !*parser->next)
		return error_usage("--%s needs a value: %s", option->name, option->value);
	if (!value && option->value)
		value = *parser->next++;

	CLEANUP(error_freep)
	struct error *error =
		option->parse((char *)parser->invocation->settings + option->offset, value);
	return error ? error_usage("--%s: '%s' %s", option->name, value ?: "", error->message)
		     : NULL;
}

static struct error *refuse(const struct parser *parser, const char *word)
{
	const struct command *command = parser->invocation->command;
	int length = (int)strcspn(word, "=");

	if (find_in_any_command(word))
		return error_usage("%s has no use for %.*s", command->name ?: command->program,
				   length, word);
	return error_usage("unknown option %.*s", length, word);
}

static struct error *take_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct option *option =
			command_find_option(parser->invocation->command, *letters, NULL);

		if (!option && *letters == 'h') {
			parser->invocation->wants_help = true;
			continue;
		}
		if (!option)
			return refuse(parser, (char[]){ '-', *letters, '\0' });
		if (option->value)
			return apply(parser, option, letters[1] ? letters + 1 : NULL);
		TRY(apply(parser, option, NULL));
	}
	return NULL;
}

static struct error *find_by_prefix(const struct command *command, const char *prefix,
				    const struct option **ret)
{
	int length = (int)strcspn(prefix, "=");

	for (const struct option_group *const *group = command->groups; *group; group++) {
		for (const struct option *option = (*group)->options; option->name; option++) {
			if (strncmp(option->name, prefix, (size_t)length) != 0)
				continue;
			if (*ret)
				return error_usage("--%.*s could be --%s or --%s", length, prefix,
						   (*ret)->name, option->name);
			*ret = option;
		}
	}
	return NULL;
}

static struct error *take_option(struct parser *parser, const char *word)
{
	struct invocation *invocation = parser->invocation;

	if (word[1] != '-')
		return take_letters(parser, word + 1);

	const struct option *option = command_find_option(invocation->command, 0, word + 2);
	const char *equals = strchr(word, '=');
	if (!option && invocation->command->takes_prefixes)
		TRY(find_by_prefix(invocation->command, word + 2, &option));
	if (option)
		return apply(parser, option, equals ? equals + 1 : NULL);
	if (text_equal(word, "--help"))
		invocation->wants_help = true;
	else if (text_equal(word, "--version"))
		invocation->wants_version = true;
	else
		return refuse(parser, word);
	return NULL;
}

char **invocation_choose_command(struct invocation *invocation, char **argv)
{
	char **named = NULL;

	invocation->command = *argv ? command_named(basename(argv[0]), true) : NULL;
	if (!invocation->command) {
		named = first_operand(argv + !!*argv);
		invocation->command = *named ? command_named(*named, false) : NULL;
		named = invocation->command ? named : NULL;
	}
	invocation->names_command = invocation->command;
	invocation->command = invocation->command ?: &summary_command;
	return named;
}

struct error *invocation_parse(struct invocation *invocation, int argc, char **argv)
{
	char **named = invocation_choose_command(invocation, argv);

	return invocation_parse_words(invocation, argv + (argc > 0), named);
}

struct error *invocation_parse_words(struct invocation *invocation, char **words, char **skipped)
{
	struct parser parser = { invocation, words };
	const struct command *command = invocation->command;
	bool options_ended = false;

	invocation->settings = memory_new(1, MAX(command->settings_size, 1));
	while (*parser.next) {
		char **word = parser.next++;

		if (word == skipped)
			continue;
		if (!options_ended && text_equal(*word, "--")) {
			options_ended = true;
		} else if (!options_ended && is_option(*word)) {
			TRY(take_option(&parser, *word));
		} else {
			VEC_PUSH(&invocation->operands, *word);
			options_ended |= command->runs_a_program ||
					 (command->nested_commands &&
					  text_in_words(*word, command->nested_commands));
		}
	}
	VEC_PUSH(&invocation->operands, NULL);
	invocation->operands.count--;
	return NULL;
}

void invocation_deinit(struct invocation *invocation)
{
	if (invocation->settings && invocation->command->deinit_settings)
		invocation->command->deinit_settings(invocation->settings);
	free(invocation->settings);
	VEC_FREE(&invocation->operands);
	outputs_forget();
}
