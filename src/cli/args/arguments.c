/* The command line. Options may stand anywhere, also before the command. */
#include <unistd.h>

#include "base/nearest.h"
#include "base/outputs.h"
#include "base/text.h"
#include "cli/args/command.h"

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

	for (const struct command *const *command = all_commands(); *command && !option; command++)
		option = command_find_option(*command, word[1] == '-' ? 0 : word[1], word + 2);
	return option;
}

static const struct command *command_named(const char *name)
{
	for (const struct command *const *command = all_commands(); *command; command++)
		if ((*command)->name && text_equal((*command)->name, name))
			return *command;
	return NULL;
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

/* Appends the value, with each choice in it spelt as the option does. Gives the first that is none.
 */
static struct nearest spell_choices(const struct command *command, const struct option *option,
				    const char *value, struct buffer *into)
{
	CLEANUP(text_list_deinit) text_list choices = { 0 }, words = { 0 };
	struct nearest stray = { 0 };

	if (option->choices)
		text_split(option->choices, ' ', &choices);
	else
		option->list_choices(command, &choices);
	text_split(value, ',', &words);
	VEC_FOR_EACH(word, &words) {
		int sign = **word == '+' || **word == '-';
		struct nearest nearest = nearest_in_list(*word + sign, &choices);

		buffer_format(into, "%s%.*s%s", word == words.items ? "" : ",", sign, *word,
			      nearest.is_same ? nearest.word : *word + sign);
		if (!nearest.is_same && !*stray.hint)
			stray = nearest;
	}
	return stray;
}

static struct error *parse_value(const struct option *option, char *settings, const char *value)
{
	CLEANUP(text_list_deinit) text_list choices = { 0 };

	if (!option->choices || option->checks_choices || text_in_words(value, option->choices))
		return option->parse ? option->parse(settings + option->offset, value) : NULL;
	text_split(option->choices, ' ', &choices);
	return choices.count == 2
		       ? error_usage("is neither %s nor %s", choices.items[0], choices.items[1])
		       : error_none_of("is none of", &choices);
}

static struct error *apply(struct parser *parser, const struct option *option, const char *value)
{
	struct invocation *invocation = parser->invocation;
	struct nearest stray = { 0 };

	if (value && !option->value)
		return error_usage("--%s takes no value", option->name);
	if (!value && option->value && !*parser->next)
		return error_usage("--%s needs a value: %s", option->name, option->value);
	if (!value && option->value)
		value = *parser->next++;
	if (value && (option->choices || option->list_choices)) {
		struct buffer spelt = { 0 };

		stray = spell_choices(invocation->command, option, value, &spelt);
		VEC_PUSH(&invocation->values, buffer_take_text(&spelt));
		value = VEC_LAST(&invocation->values);
	}

	CLEANUP(error_freep) struct error *error = parse_value(option, invocation->settings, value);
	return error ? error_usage("--%s: '%s' %s%s", option->name, value ?: "", error->message,
				   stray.hint)
		     : NULL;
}

static struct nearest nearest_option(const struct command *command, const char *name)
{
	CLEANUP(freep) char *given = memory_format("%.*s", (int)strcspn(name, "="), name);
	struct nearest nearest = { given };

	for (const struct option_group *const *group = command->groups; group && *group; group++)
		for (const struct option *option = (*group)->options; option->name; option++)
			nearest_offer(&nearest, option->name);
	nearest_offer(&nearest, "help");
	nearest_offer(&nearest, "version");
	nearest.given = NULL;
	return nearest;
}

/* `word` is one option, and `typed` the whole word in which it stood. */
static struct error *refuse(const struct parser *parser, const char *word, const char *typed)
{
	const struct command *command = parser->invocation->command;
	const struct nearest nearest = nearest_option(command, typed + strspn(typed, "-"));
	CLEANUP(buffer_deinit) struct buffer takers = { 0 };
	int length = (int)strcspn(word, "=");

	if (nearest.is_same || (*nearest.word && !find_in_any_command(word)))
		return error_usage("unknown option %.*s; did you mean --%s?",
				   (int)strcspn(typed, "="), typed, nearest.word);
	if (!find_in_any_command(word))
		return error_usage("unknown option %.*s", length, word);
	for (const struct command *const *other = all_commands(); command->name && *other; other++)
		if ((*other)->name && word[1] == '-' && command_find_option(*other, 0, word + 2))
			buffer_format(&takers, "%s%s", takers.size ? ", " : "; it goes with ",
				      (*other)->name);
	return error_usage("%s has no use for %.*s%s", command->name ?: command->program, length,
			   word, buffer_text(&takers));
}

static struct error *take_letters(struct parser *parser, const char *word)
{
	for (const char *letters = word + 1; *letters; letters++) {
		const struct option *option =
			command_find_option(parser->invocation->command, *letters, NULL);

		if (!option && *letters == 'h') {
			parser->invocation->wants_help = true;
			continue;
		}
		if (!option)
			return refuse(parser, (char[]){ '-', *letters, '\0' }, word);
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
		return take_letters(parser, word);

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
		return refuse(parser, word, word);
	return NULL;
}

char **invocation_choose_command(struct invocation *invocation, char **argv)
{
	char **named = NULL;

	invocation->command = *argv ? command_of_program(basename(argv[0])) : NULL;
	if (!invocation->command) {
		named = first_operand(argv + !!*argv);
		invocation->command = *named ? command_named(*named) : NULL;
		named = invocation->command ? named : NULL;
	}
	invocation->names_command = invocation->command;
	invocation->command = invocation->command ?: &summary_command;
	return named;
}

/* Where no command is named, a first operand that is no file may be meant for one. */
static struct error *check_for_command(const struct invocation *invocation, bool has_stray_option)
{
	const char *word = *first_operand(invocation->words);

	if (!word || *word == '-' || access(word, F_OK) == 0 || invocation->wants_help)
		return NULL;

	struct nearest nearest = { strpbrk(word, "./") ? "" : word };
	for (const struct command *const *command = all_commands(); *command; command++)
		nearest_offer(&nearest, (*command)->name);
	nearest_offer(&nearest, "--help");
	nearest_offer(&nearest, "--version");
	if (invocation->operands.count > 1 || (has_stray_option && *nearest.hint))
		return error_usage("'%s' is not a command%s", word, nearest.hint);
	return *nearest.hint ? error_new("%s: No such file or command%s", word, nearest.hint)
			     : NULL;
}

struct error *invocation_parse(struct invocation *invocation, int argc, char **argv)
{
	char **named = invocation_choose_command(invocation, argv);
	CLEANUP(error_freep)
	struct error *error = invocation_parse_words(invocation, argv + (argc > 0), named);

	if (invocation->names_command)
		return TAKE(error);
	TRY(check_for_command(invocation, error));
	if (!error)
		return NULL;

	/* A boot archive needs no command either, and may come with the options of its own. */
	CLEANUP(invocation_deinit)
	struct invocation as_boot = { &boot_command, .names_command = true };
	CLEANUP(error_freep)
	struct error *doubt = invocation_parse_words(&as_boot, invocation->words, NULL);
	if (doubt)
		return TAKE(error);

	struct invocation as_summary = *invocation;
	*invocation = as_boot;
	as_boot = as_summary;
	return NULL;
}

struct error *invocation_parse_words(struct invocation *invocation, char **words, char **skipped)
{
	struct parser parser = { invocation, words };
	const struct command *command = invocation->command;
	bool options_ended = false;

	invocation->words = words;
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
	text_list_deinit(&invocation->values);
	outputs_forget();
}
